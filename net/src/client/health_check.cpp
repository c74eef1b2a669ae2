#include "client/health_check.hpp"

#include <random>

#include "weft/grpc/fields.hpp"
#include "weft/http/syntax.hpp"
#include "weft/metrics/log.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task_group.hpp"

namespace weft::client {
namespace {

using namespace std::string_view_literals;

// gRPC frames: an empty HealthCheckRequest, and a HealthCheckResponse whose status is SERVING.
constexpr std::string_view ask_about_server = "\0\0\0\0\0"sv;
constexpr std::string_view serving = "\0\0\0\0\x02\x08\x01"sv;

// Empty if it passes. It has a connection of its own, so it also shows that one can be made.
std::string problem_with(Backend& backend) {
  const HealthCheckOptions& options = backend.terms.options.health_check;
  const std::string_view body = options.grpc ? ask_about_server : "";
  OutgoingHead head{
      .method = options.grpc ? "POST" : "GET",
      .target = options.grpc ? "/grpc.health.v1.Health/Check" : http::escape_url(options.path),
      .headers = {{"User-Agent", "weft-health-check"}},
      .host = options.host.empty() ? backend.origin.authority : options.host,
      .secure = backend.origin.secure,
      .length = body.size(),
      .stall_timeout = options.timeout};
  if (options.grpc) {
    head.headers.add("Content-Type", "application/grpc");
    head.headers.add("TE", "trailers");
  }
  const Deadline deadline(options.timeout);
  Connections own(backend);
  const std::unique_ptr<Transport> call = own.begin_request(Connections::Reuse::none, {});
  call->start(head, body, true);
  while (call->await_reply(never) && call->status() < 200) {
  }
  if (call->status() >= 400) return "its status is " + std::to_string(call->status());
  // Reading a short body to its end spares the server a reset.
  std::string reply;
  for (std::string_view piece;
       reply.size() < 4096 && !(piece = call->read(Duration::max()).value()).empty();)
    reply += piece.substr(0, 4096);
  const bool is_serving = reply == serving && rpc::grpc_code(call->trailers()) == Code::ok;
  return options.grpc && !is_serving ? "it does not answer SERVING" : "";
}

void check_address(Backend& backend) {
  std::string problem;
  try {
    problem = problem_with(backend);
  } catch (const OwnFault&) {
    return;
  } catch (const CallError& error) {
    problem = error.what();
  } catch (const Cancelled&) {
    this_task::throw_if_cancelled();
    problem = "no answer within the timeout";
  }
  if (!backend.health->note_check(problem.empty())) return;
  if (problem.empty()) return logger().info(backend.describe(), " passes its health check again");
  logger().warn(backend.describe(), " fails its health check: ", problem);
}

void check_all(Cluster& cluster) try {
  const Membership::Snapshot backends = cluster.look_up();
  TaskGroup checks;
  for (const std::shared_ptr<Backend>& backend : *backends)
    checks.go({.name = "health check", .internal = true}, [&backend] { check_address(*backend); });
  checks.wait();
} catch (const std::exception&) {
  // There is no address, or no stack for a task. Neither is a server's fault.
}

void keep_checking(const std::weak_ptr<Cluster>& weak, Duration interval) noexcept {
  std::minstd_rand random(std::random_device{}());
  try {
    for (;;) {
      // A little early, so that the checks of many upstreams and replicas drift apart.
      const TimePoint next = after(interval - interval / 1000 * static_cast<int>(random() % 100));
      if (const std::shared_ptr<Cluster> cluster = weak.lock()) {
        check_all(*cluster);
      } else {
        return;
      }
      sleep_until(next);
    }
  } catch (const Cancelled&) {
    // Its scheduler is stopping, and the client may be used on another.
    if (const std::shared_ptr<Cluster> cluster = weak.lock()) cluster->end_checks();
  }
}

}  // namespace

void ensure_health_checks(const std::shared_ptr<Cluster>& cluster, Scheduler* scheduler) {
  if (!cluster->begin_checks()) return;
  const TaskOptions options{.name = "health checks", .internal = true};
  const auto job = [weak = std::weak_ptr(cluster),
                    interval = cluster->options().health_check.interval] {
    keep_checking(weak, interval);
  };
  try {
    scheduler ? scheduler->go(options, job) : go(options, job);
  } catch (const std::system_error&) {
    cluster->end_checks();  // The next call tries again.
  }
}

}  // namespace weft::client
