#include "demo.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <stdexcept>
#include <string>
#include <thread>

#include "echo.hpp"
#include "weft/json.hpp"
#include "weft/server.hpp"

namespace {

using weft::Request;
using weft::Response;

constexpr std::string_view index_page = R"(<!doctype html>
<title>weftd</title>
<h1>weftd's demo routes</h1>
<ul>
<li><a href="/plaintext">/plaintext</a> says hello.
<li><a href="/json">/json</a> says it in JSON.
<li>POST /echo returns the request's body.
<li>POST /upload lists the parts of a multipart body; try curl -F photo=@FILE.
<li><a href="/stream?n=5&amp;ms=500">/stream?n=&amp;ms=</a> sends n events, ms apart.
<li>/ws is a WebSocket that echoes each message.
<li><a href="/work/sleep?ms=100">/work/sleep?ms=</a> parks its task.
<li><a href="/work/block?ms=100">/work/block?ms=</a> blocks its thread, and says so.
<li><a href="/work/stall?ms=100">/work/stall?ms=</a> blocks its thread, and does not say so.
<li><a href="/work/spin?ms=100">/work/spin?ms=</a> computes without a pause.
<li><a href="/work/fanout?n=100">/work/fanout?n=</a> sums 1 to n, with a task for each term.
<li><a href="/work/throw">/work/throw</a> throws.
<li>weft.demo.v1.Echo is an RPC service; try grpcurl, or POST JSON to /weft.demo.v1.Echo/Say.
</ul>
)";

template <class Number>
Number argument(const Request& request, std::string_view name, int usual, int most) {
  const Number value = request.query<Number>(name).value_or(usual);
  if (value < 0 || value > most) {
    throw weft::Error(400, std::string(name) + " must be from 0 to " + std::to_string(most));
  }
  return value;
}

// It may have a fraction: ms=0.3.
weft::Duration delay(const Request& request) {
  const std::chrono::duration<double, std::milli> given(
      argument<double>(request, "ms", 100, 600'000));
  return std::chrono::round<weft::Duration>(given);
}

weft::Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + weft::Duration(time.tv_nsec);
}

void echo(Request& request, Response& response) {
  // A browser must not be made to run what another site has posted.
  response
      .header("Content-Type", request.header("Content-Type").value_or("application/octet-stream"))
      .header("Content-Security-Policy", "sandbox");
  response.body() = request.body();
}

void upload(Request& request, Response& response) {
  boost::json::array parts;
  while (std::optional<weft::Part> part = request.next_part()) {
    std::uint64_t size = 0;
    for (std::string_view piece; !(piece = part->read()).empty();) size += piece.size();
    parts.push_back({{"name", part->name()}, {"filename", part->filename()}, {"size", size}});
  }
  weft::write_json(response, parts);
}

void stream(Request& request, Response& response) {
  const auto count = argument<std::int64_t>(request, "n", 10, 1'000'000'000);
  const weft::Duration pause = request.query("ms") ? delay(request) : weft::Duration::zero();
  response.header("Content-Type", "text/event-stream").header("Cache-Control", "no-cache");
  request.cancel_at_drain();
  for (std::int64_t event = 0; event < count; ++event) {
    if (event > 0) weft::sleep_for(pause);
    response.write("data: " + std::to_string(event) + "\n\n");
  }
}

void spin(Request& request, Response& response) {
  const weft::Duration until = thread_cpu_time() + delay(request);
  while (thread_cpu_time() < until) {
    for (std::atomic<int> step = 0; step < 1000;) ++step;
  }
  response.text("done\n");
}

void fan_out(Request& request, Response& response) {
  const auto count = argument<std::int64_t>(request, "n", 100, 1'000'000);
  weft::Channel<std::int64_t> terms(count);
  weft::TaskGroup senders;
  for (std::int64_t term = 1; term <= count; ++term) {
    senders.go({.name = "term"}, [&terms, term] { terms.send(term); });
  }
  std::int64_t sum = 0;
  for (std::int64_t received = 0; received < count; ++received) sum += terms.receive().value();
  senders.wait();
  response.text(std::to_string(sum));
}

}  // namespace

void add_demo_routes(weft::Routes& routes) {
  routes.get("/", [](Request&, Response& response) { response.html(index_page); });
  routes.get("/plaintext", [](Request&, Response& response) { response.text("Hello, World!"); });
  routes.get("/json", [](Request&, Response& response) {
    weft::write_json(response, {{"message", "Hello, World!"}});
  });
  routes.post("/echo", echo);
  routes.post("/upload", upload);
  routes.get("/stream", stream);
  routes.websocket("/ws", [](Request&, weft::WebSocket& socket) {
    while (const std::optional<weft::Message> message = socket.read()) socket.write(*message);
  });

  static weft::demo::v1::EchoService echo_service;
  routes.add(echo_service);

  weft::Routes& work = routes.group("/work");
  work.get("/sleep", [](Request& request, Response& response) {
    weft::sleep_for(delay(request));
    response.text("done\n");
  });
  work.get("/block", [](Request& request, Response& response) {
    weft::blocking([pause = delay(request)] { std::this_thread::sleep_for(pause); });
    response.text("done\n");
  });
  work.get("/stall", [](Request& request, Response& response) {
    std::this_thread::sleep_for(delay(request));
    response.text("done\n");
  });
  work.get("/spin", spin);
  work.get("/fanout", fan_out);
  work.get("/throw", [](Request&, Response&) { throw std::runtime_error("the demo threw"); });
}
