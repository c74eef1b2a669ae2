// A whole server program.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weft/config/schema.hpp"
#include "weft/metrics/registry.hpp"
#include "weft/scheduler/options.hpp"
#include "weft/server/routes.hpp"
#include "weft/server/test_streams.hpp"
#include "weft/server/testing.hpp"

namespace weft {
namespace server {
struct Plan;
}

/// What a program says of itself.
struct AppOptions {
  /// For `--help` and `--version`. They default to the program's file name and Weft's version.
  std::string name = {};
  std::string version = {};
  /// If set, the `demo` key exists, and turning it on calls this.
  std::function<void(Routes&)> demo = {};
  /// What `scheduler.thread_locals: auto` means. Choose `shared` only if no handler, and no library
  /// that one calls, keeps anything for each thread.
  ThreadLocals thread_locals = ThreadLocals::own;
};

/// Routes, and the work around them. `main` adds flags, YAML, the admin port and signals.
///
/// Set it up from one thread before `main`, or in `on_start`.
class App : public Routes {
 public:
  explicit App(AppOptions options = {});
  ~App();

  /// Declares the keys under `app:`. The variables that it binds are set before `on_start`.
  App& settings(std::function<void(config::Section&)> declare);

  /// Runs in a task before the first request, in the order of the calls. If it throws, `main` logs
  /// that and returns 1.
  App& on_start(std::function<void()> work);
  /// Runs in a task from the end of start-up, and is cancelled and joined after the drain. Any
  /// exception but `Cancelled` stops the server, and `main` returns 1.
  App& background(TaskName name, std::function<void()> job);
  /// Runs in a task after the background jobs have ended, last added first. It does
  /// not run if start-up failed.
  App& on_stop(std::function<void()> work);
  /// `/readyz` fails, and names it, while `check` returns false or throws. It runs in a task for
  /// each probe, gRPC's too, with a deadline of one second. A blocking call cannot be cut short,
  /// but counts as a failure if it is late.
  App& ready_when(std::string name, std::function<bool()> check);

  /// What is registered here appears on `/metrics`. Any task or thread may call it.
  [[nodiscard]] Registry& metrics() noexcept;

  /// Serves until SIGTERM or SIGINT, and returns the exit code. If work is still stuck after
  /// `shutdown.timeout`, it ends the process instead of returning.
  int main(int argc, const char* const* argv);

  /// Serves one request through the router and the middleware, with no socket. It runs no hook and
  /// no job. Call it from a task or from a plain thread; a bad pattern throws
  /// `std::invalid_argument`.
  TestReply test(const TestRequest& request);
  /// As `test`, but these return at the reply's head, while the handler goes on.
  TestStream test_stream(const TestRequest& request);
  TestWebSocket test_websocket(TestRequest request);

  /// For a test of what `on_start` sets up: runs those hooks, `body` and the `on_stop` hooks in one
  /// task, and throws what they throw. It reads no settings, opens no port and runs no job. Call it
  /// once, instead of `main`.
  void run_started(const std::function<void()>& body);

 private:
  std::unique_ptr<server::Plan> plan_;
};

}  // namespace weft
