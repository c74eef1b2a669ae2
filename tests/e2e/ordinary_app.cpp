// A program written as for threads: thread-locals, standard locks, deep stacks and blocking calls.
#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <regex>
#include <semaphore>
#include <thread>

#include "scheduler/programs/library.hpp"
#include "weft/server.hpp"

namespace {

using namespace std::chrono_literals;
using weft::Request;
using weft::Response;

#ifdef LARGE_THREAD_LOCALS
thread_local std::array<char, std::size_t{8} << 20U> scratch;
#else
thread_local std::array<char, 1024> scratch;
#endif

std::atomic<bool> opened{false};
weft::Mutex locked_until_opened;

void wait_until_opened() {
  while (!opened) weft::sleep_for(2ms);
}

void add_thread_local_routes(weft::App& app) {
  app.get("/user/{id}", [](Request& request, Response& response) {
    const int user = request.param<int>("id");
    const auto keeps = [user] { return library_keeps_user(user, [] { weft::sleep_for(2ms); }); };
    response.status(keeps() && weft::spawn(keeps).join() ? 200 : 500);
  });
  app.get("/scratch/{letter}", [](Request& request, Response& response) {
    scratch.fill(request.param("letter").front());
    response.write({scratch.data(), scratch.size()});
  });
  app.post("/regex", [](Request& request, Response& response) {
    const std::string body(request.body());
    response.text(std::regex_match(body, std::regex("(a|b)*")) ? "yes" : "no");
  });
  app.get("/large-frame", [](Request&, Response& response) {
    response.text(std::to_string(library_uses_large_frame()));
  });
}

template <class Lock>
void add_lock_route(weft::App& app, std::string_view path) {
  app.get(path, [](Request&, Response& response) {
    static Lock lock;
    static std::atomic<int> inside{0};
    const std::scoped_lock held(lock);
    const bool alone = ++inside == 1;
    wait_until_opened();
    weft::sleep_for(10us);
    --inside;
    response.status(alone ? 200 : 500);
  });
}

struct SemaphoreLock {
  void lock() { semaphore.acquire(); }
  void unlock() { semaphore.release(); }

  std::binary_semaphore semaphore{1};
};

void add_lock_routes(weft::App& app) {
  add_lock_route<std::mutex>(app, "/mutex");
  add_lock_route<std::recursive_mutex>(app, "/recursive");
  add_lock_route<SemaphoreLock>(app, "/semaphore");
  app.get("/static", [](Request&, Response& response) {
    static const int status = weft::spawn([] { return wait_until_opened(), 200; }).join();
    response.status(status);
  });
}

void add_stuck_routes(weft::App& app) {
  const auto stuck = [](Request& request, Response& response) {
    const std::string how = request.query("how").value();
    std::optional<weft::Shield> shield;
    if (how == "shielded") shield.emplace();
    if (how == "begun") response.write("begun, ");
    response.header("X-Late", "yes");
    if (how == "declared") weft::blocking([] { opened.wait(false); });
    while (how == "computing" && !opened) continue;
    while (how == "checkpoints" && !opened) weft::checkpoint();
    if (how == "child") weft::spawn([] { opened.wait(false); }).join();
    if (how == "mutex") const std::scoped_lock wanted(locked_until_opened);
    opened.wait(false);
    request.log().info("still has ", request.path());
    response.body() += "late";
  };
  weft::Routes& routes = app.group("/stuck").use([](Request&, Response& response, weft::Next next) {
    response.header("Access-Control-Allow-Origin", "*");
    next();
  });
  routes.any("/route", stuck).timeout(50ms);
  routes.any("/middleware", stuck).timeout(1h).use(weft::time_limit(50ms));
  routes.any("/asked", stuck);
}

void add_detached_routes(weft::App& app) {
  app.post("/webhook/refused", [](Request&, Response&) {
    weft::go({.name = "webhook"}, [] { throw std::runtime_error("connection refused"); });
  });
  app.post("/webhook/slow", [](Request& request, Response&) {
    weft::go([ms = request.query<int>("ms").value()] {
      weft::sleep_for(std::chrono::milliseconds(ms));
      weft::logger().info("webhook delivered");
    });
  });
  app.on_stop([] { weft::logger().info("state saved"); });
  app.get("/child/{signal}", [](Request& request, Response& response) {
    std::string name = "sleep";
    std::string seconds = "600";
    const std::array<char*, 3> arguments{name.data(), seconds.data(), nullptr};
    pid_t child = 0;
    if (posix_spawnp(&child, "sleep", nullptr, nullptr, arguments.data(), environ) != 0)
      throw std::runtime_error("cannot start sleep");
    kill(child, request.param<int>("signal"));
    int status = 0;
    weft::blocking([&] { waitpid(child, &status, 0); });
    response.text(std::to_string(WTERMSIG(status)));
  });
}

}  // namespace

int main(int argc, char** argv) {
  locked_until_opened.lock();
  weft::App app;
  app.get("/hello", [](Request&, Response& response) { response.text("hello"); });
  app.post("/open", [](Request&, Response&) {
    if (!opened.exchange(true)) locked_until_opened.unlock();
    opened.notify_all();
  });
  add_thread_local_routes(app);
  add_lock_routes(app);
  add_stuck_routes(app);
  add_detached_routes(app);
  return app.main(argc, argv);
}
