// Uses hiredis without a thread, and libpq's blocking calls with an interrupt, as the docs show.
#include <hiredis/hiredis.h>
#include <libpq-fe.h>

#include <array>
#include <weft/server.hpp>

namespace {

using weft::Request;
using weft::Response;
using Redis = std::unique_ptr<redisContext, decltype(&redisFree)>;

std::string ask(redisContext* redis, const std::vector<std::string>& words) {
  const auto require = [redis](int result) {
    if (result != REDIS_OK) throw std::runtime_error(redis->errstr);
  };
  std::vector<const char*> texts;
  std::vector<std::size_t> sizes;
  for (const std::string& word : words) {
    texts.push_back(word.data());
    sizes.push_back(word.size());
  }
  require(
      redisAppendCommandArgv(redis, static_cast<int>(words.size()), texts.data(), sizes.data()));
  for (int sent = 0; sent == 0;) {
    require(redisBufferWrite(redis, &sent));
    if (sent == 0) weft::wait_writable(redis->fd);
  }
  void* raw = nullptr;
  while (!raw) {
    weft::wait_readable(redis->fd);
    require(redisBufferRead(redis));
    require(redisGetReplyFromReader(redis, &raw));
  }
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(static_cast<redisReply*>(raw),
                                                                      freeReplyObject);
  const redisReply& last =
      reply->type == REDIS_REPLY_ARRAY ? *reply->element[reply->elements - 1] : *reply;
  return last.str ? std::string(last.str, last.len) : "";
}

void query(PGconn* connection, const std::string& sql) {
  const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> cancel(PQgetCancel(connection),
                                                                  PQfreeCancel);
  std::array<char, 256> error{};
  PGresult* result = weft::blocking([&] { return PQexec(connection, sql.c_str()); },
                                    [&] { PQcancel(cancel.get(), error.data(), error.size()); });
  const bool succeeded = PQresultStatus(result) == PGRES_TUPLES_OK;
  PQclear(result);
  weft::this_task::throw_if_cancelled();
  if (!succeeded) throw std::runtime_error(PQerrorMessage(connection));
}

}  // namespace

int main(int argc, char** argv) {
  std::string address;
  weft::Pool<Redis> redis({
      .size = 64,
      .open = [&] { return Redis(redisConnectUnixNonBlock(address.c_str()), redisFree); },
      .check = [](Redis& idle) { return !weft::wait_readable(idle->fd, weft::Clock::now()); },
  });
  weft::Pool<PGconn*> postgres({
      .size = 64,
      .open = [&] { return weft::blocking([&] { return PQconnectdb(address.c_str()); }); },
      .close = PQfinish,
  });

  weft::App app;
  app.settings([&](weft::config::Section& section) { section.add("address", address, "Where"); });
  app.post("/redis",
           [&](Request& request, Response& response) {
             const weft::Deadline deadline(
                 std::chrono::milliseconds(request.query<int>("ms").value_or(600'000)));
             std::vector<std::string> words = request.query_all("word");
             if (!request.body().empty()) words.emplace_back(request.body());
             response.text(ask(redis.take()->get(), words));
           })
      .max_body_size(16 << 20);
  app.get("/sleep", [&](Request& request, Response&) {
    const auto connection = postgres.take();
    const weft::Deadline deadline(
        std::chrono::milliseconds(request.query<int>("ms").value_or(600'000)));
    query(*connection, "select pg_sleep(600)");
  });
  return app.main(argc, argv);
}
