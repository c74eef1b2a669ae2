// A service with spans of its own. With `app.next`, it calls another.
#include <weft/server.hpp>

int main(int argc, char** argv) {
  std::string endpoint;
  std::optional<weft::Client> next;

  weft::App app;
  app.settings([&](weft::config::Section& section) {
    section.add("next", endpoint, "The service that /orders/{id} calls");
  });
  app.on_start([&] {
    const weft::Span span("start-up");
    if (!endpoint.empty()) next.emplace(endpoint);
  });
  app.get("/orders/{id}", [&](weft::Request& request, weft::Response& response) {
    weft::Span span("price basket");
    span.set("items", -3).set("total", 9.5).set("gift", true).set("note", "old");
    span.set("note", "caf\xC3\xA9 \xFF");
    request.log().info("pricing");
    response.text(weft::spawn([&] {
                    const weft::Span child("ask stock");
                    return next->get("/plaintext?secret").body;
                  }).join());
  });
  app.get("/detached", [](weft::Request&, weft::Response& response) {
    weft::go([] {
      const weft::Span span("webhook");
      const weft::Span apart("refresh", weft::Span::Parent::none);
    });
    response.text(weft::trace_id());
  });
  app.get("/apart", [&](weft::Request&, weft::Response&) {
    {
      const weft::Span apart("refresh", weft::Span::Parent::none);
      next->get("/apart");
    }
    next->get("/within");
  });
  app.get("/throw", [](weft::Request&, weft::Response&) {
    const weft::Span span("doomed");
    throw std::runtime_error("no");
  });
  app.get("/handoff", [](weft::Request&, weft::Response&) {
    {
      const weft::Span span("pinned");
      const weft::Pin pin;
      weft::sleep_for(std::chrono::milliseconds(1));
    }
    const weft::Span span("queued");
    weft::yield();
  });
  app.get("/large", [](weft::Request& request, weft::Response&) {
    for (int left = request.query<int>("spans").value_or(1); left > 0; --left) {
      weft::Span span(std::string(1000, 'n'));
      for (int key = 0; key < 70; ++key) span.set(std::to_string(key), std::string(3000, 'v'));
    }
  });
  return app.main(argc, argv);
}
