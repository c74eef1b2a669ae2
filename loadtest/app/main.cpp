// A user's server, whose handler uses a thread_local. The load test runs it in each mode of
// `scheduler.thread_locals`, to measure what a task's own thread-locals cost a request.

#include <string>
#include <weft/server.hpp>

namespace {

// A scratch buffer, as libraries keep. It has a constructor and a destructor to run.
thread_local std::string greeting;

// Never waits while it uses the buffer, so it is correct with shared thread-locals too.
void plaintext(weft::Request& /*request*/, weft::Response& response) {
  greeting.assign("Hello, ").append("World!");
  response.text(greeting);
}

}  // namespace

int main(int argc, char** argv) {
  weft::App app;
  app.get("/plaintext", plaintext);
  return app.main(argc, argv);
}
