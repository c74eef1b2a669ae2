// An upstream that the load test can make slow or broken while it serves.
//
//   ANY  /work/...              waits, and then replies with the name of this pod
//   POST /behave?ms=&status=    sets that wait and that reply's status

#include <atomic>
#include <chrono>
#include <string>
#include <weft/config/schema.hpp>
#include <weft/server.hpp>

int main(int argc, char** argv) {
  std::string name;
  std::atomic<int> delay_ms = 10;
  std::atomic<int> status = 200;

  weft::App app;
  app.settings(
      [&](weft::config::Section& section) { section.add("name", name, "The body of each reply"); });
  app.any("/work/*", [&](weft::Request& request, weft::Response& response) {
    static_cast<void>(request.body());
    weft::sleep_for(std::chrono::milliseconds(delay_ms.load()));
    response.status(status.load()).text(name);
  });
  app.post("/behave", [&](weft::Request& request, weft::Response& /*response*/) {
    delay_ms = request.query<int>("ms").value_or(delay_ms.load());
    status = request.query<int>("status").value_or(status.load());
  });
  return app.main(argc, argv);
}
