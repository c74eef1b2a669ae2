#include "process/lifecycle.hpp"

#include <csignal>
#include <cstdlib>

#include "debug/debug_routes.hpp"
#include "debug/task_report.hpp"
#include "describe.hpp"
#include "process/resources.hpp"

namespace weft::server {
namespace {

using namespace std::chrono_literals;

// What a cancelled task gets to unwind in, even when the timeout has passed.
constexpr Duration last_grace = 500ms;

}  // namespace

Lifecycle::Lifecycle(Plan& plan, const config::Invocation& invocation,
                     std::function<const Routes&()> final_routes)
    : plan_(plan),
      settings_(invocation.settings),
      final_routes_(std::move(final_routes)),
      descriptors_for_connections_(claim_descriptors()),
      signals_({SIGTERM, SIGINT, SIGQUIT, SIGHUP}),
      acceptor_(listen_on(settings_.listen, "listen")),
      admin_acceptor_(listen_on(settings_.admin.listen, "admin.listen")),
      main_(scheduler_options(settings_.scheduler)),
      small_({.procs = 1, .max_threads = 16, .name = "admin", .log = log_for_scheduler}) {
  // The service's own limits may be too tight for a scrape.
  const config::Settings::Limits usual;
  admin_.emplace(plan_, main_, phase_, measured_listener_);
  add_debug_routes(admin_->routes(), main_, [yaml = invocation.effective_yaml] { return yaml; });
  admin_pipeline_.emplace(admin_->routes(), unexported_, usual);
  admin_listener_.emplace(std::move(admin_acceptor_), *admin_pipeline_, 256);
  if (const auto& tls = settings_.tls; !tls.certificate.empty()) {
    certificates_.emplace(net::TlsFiles{tls.certificate, tls.key, tls.client_ca});
  }
}

int Lifecycle::run() {
  std::signal(SIGPIPE, SIG_IGN);  // A log pipe or a library's socket may lose its reader.
  TaskGroup conducting(small_);
  conducting.go({.name = "lifecycle"}, [this] {
    // Here, since an exception must not unwind through them and so join them.
    Crews crews{Jobs(small_), Jobs(main_), Jobs(main_)};
    if (!attempt("the server", [&] { conduct(crews); })) exit_without_stuck_tasks();
    signals_.stop();
  });
  signals_.deliver([this](int number) {
    if (number == SIGQUIT) return log_tasks("SIGQUIT: ");
    if (number == SIGHUP) return logger().warn("SIGHUP is ignored");
    events_.try_send(Event::stop_asked);
  });
  conducting.wait();

  // Detached tasks are cancelled only now, and one of them may be stuck too.
  conducting.go({.name = "watchdog"}, [this] {
    sleep_for(2 * last_grace);
    exit_without_stuck_tasks();
  });
  main_.stop();
  conducting.cancel();
  conducting.wait();
  logger().info("stopped");
  return exit_code_;
}

void Lifecycle::conduct(Crews& crews) {
  auto& [administering, listening, background] = crews;
  administering.go("admin listener", [this] { admin_listener_->run(); });
  if (certificates_) {
    administering.go("file watcher", [this] {
      attempt("watching files", [this] {
        for (;; sleep_for(250ms)) blocking([this] { certificates_->follow_files(); });
      });
    });
  }
  logger().info("admin port on ", admin_address_.to_string());

  // One task for both, so that a server without load needs only one thread.
  listening.go("start-up", [this] {
    if (!attempt("start-up", [this] { start_up(); })) return;
    events_.try_send(Event::started);
    this_task::set_name("listener");
    attempt("the listener", [this] { listener_->run(); });
  });
  const bool started = events_.receive() == Event::started;
  if (started) {
    for (const auto& [name, job] : plan_.background) {
      background.go(name, [this, &name, &job] {
        attempt(std::string("the background job \"") + name.c_str() + '"', job);
      });
    }
    phase_ = Phase::serving;
    logger().info("listening on ", address_.to_string());
    events_.receive();
  }

  phase_ = Phase::stopping;
  logger().info(started ? "stopping" : "stopping before start-up has ended");
  if (started) wait_until([] { return false; }, after(settings_.shutdown.delay));
  const TimePoint deadline = after(settings_.shutdown.timeout);
  if (!started) {
    listening.cancel();  // Start-up may reach its end all the same.
    wait_until([&] { return listening.ended() || measured_listener_; }, deadline);
  }
  if (measured_listener_) {
    drain(listening, deadline);
    finish_work(background, deadline);
  } else {
    ends_soon(listening, {});
  }

  administering.cancel();
  admin_listener_->abandon();
  if (stuck_ || !ends_soon(administering, {})) exit_without_stuck_tasks();
}

void Lifecycle::start_up() {
  for (const Plan::Work& work : plan_.on_start) work();
  const config::Settings::Limits& limits = settings_.limits;
  pipeline_.emplace(final_routes_(), plan_.metrics, limits);
  listener_.emplace(std::move(acceptor_), *pipeline_,
                    limits.max_connections.value_or(descriptors_for_connections_),
                    certificates_ ? &*certificates_ : nullptr);
  measured_listener_ = &*listener_;
}

// False unless `work` ran to its end. A failure stops the server.
bool Lifecycle::attempt(std::string_view what, const std::function<void()>& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    if (current_exception_is<Cancelled>() && this_task::cancelled()) return false;
    logger().error(what, " failed: ", describe_current_exception());
  }
  exit_code_ = 1;
  events_.try_send(Event::failed);
  return false;
}

void Lifecycle::drain(Jobs& listening, TimePoint deadline) {
  pipeline_->begin_drain();
  listening.cancel();
  if (wait_until([&] { return listening.ended(); }, deadline)) return;
  logger().warn("cancelling the requests on ", listener_->connections(), " connections");
  listener_->abandon();
  ends_soon(listening, {});
}

void Lifecycle::finish_work(Jobs& background, TimePoint deadline) {
  background.cancel();
  ends_soon(background, deadline);

  Jobs stopping(main_);
  stopping.go("on_stop", [this] {
    for (const Plan::Work& work : plan_.on_stop) attempt("on_stop", work);
  });
  const auto ended = [&] { return stopping.ended(); };
  // A drain that took all of the time must not keep the program from saving its state.
  if (wait_until(ended, std::max(deadline, after(2 * last_grace)))) return;
  stopping.cancel();
  if (!ends_soon(stopping, {})) exit_without_stuck_tasks();
}

// It polls, which is simple and happens only while stopping. A second signal ends the wait.
bool Lifecycle::wait_until(const std::function<bool()>& done, TimePoint deadline) {
  while (!done()) {
    hurried_ = hurried_ || events_.try_receive() == Event::stop_asked;
    if (hurried_ || Clock::now() >= deadline) return false;
    sleep_for(2ms);
  }
  return true;
}

// For jobs that have been cancelled.
bool Lifecycle::ends_soon(const Jobs& jobs, TimePoint deadline) {
  const TimePoint earliest_surrender = after(last_grace);
  wait_until([&] { return jobs.ended(); }, deadline);
  while (!jobs.ended() && Clock::now() < earliest_surrender) sleep_for(2ms);
  if (jobs.ended()) return true;
  stuck_ = true;
  return false;
}

// As errors, so that no log level hides them.
void Lifecycle::log_tasks(std::string_view heading) noexcept {
  try {
    const Shield shield;
    const std::string report = report_tasks(main_);
    for (std::string_view rest = report; !rest.empty();) {
      const std::string_view line = http::take_until(rest, '\n');
      if (!line.empty()) logger().error(std::exchange(heading, {}), line);
    }
  } catch (const std::exception& error) {
    logger().error(heading, "the tasks cannot be listed: ", error.what());
  }
}

// Destructors would wait for those tasks, or pull their objects from under them.
void Lifecycle::exit_without_stuck_tasks() {
  log_tasks("exiting without what is stuck: ");
  flush_log();
  std::fflush(nullptr);
  std::_Exit(exit_code_);
}

}  // namespace weft::server
