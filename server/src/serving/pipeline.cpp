#include "serving/pipeline.hpp"

#include "serving/access_log.hpp"
#include "weft/client.hpp"
#include "weft/http/trace_context.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"
#include "weft/scheduler/machine.hpp"

namespace weft::server {
namespace {

using http::Rejection;
using rpc::Protocol;

// Up to a kernel tick behind, at a fraction of the cost.
TimePoint rough_now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return TimePoint(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

Protocol protocol_of(const http::Exchange& exchange, const Destination& destination) noexcept {
  if (exchange.head.method != "POST") return Protocol::none;
  if (rpc::is_grpc(exchange.head.headers)) return Protocol::grpc;
  return destination.options.rpc ? Protocol::connect : Protocol::none;
}

http::OnDisconnect disconnect_policy(const Route::Options& options, std::string_view method) {
  using enum http::OnDisconnect;
  if (options.cancel_on_disconnect) return *options.cancel_on_disconnect ? cancel : finish;
  return method == "GET" || method == "HEAD" ? cancel : cancel_if_streaming;
}

void limit_body(http::Exchange& exchange, const Route::Options& options,
                const config::Settings::Limits& limits, Protocol protocol) {
  constexpr std::size_t slack = 1 << 20;  // So that it is the frame's own length that is refused.
  if (protocol == Protocol::grpc && options.rpc && options.rpc->client_streams) {
    exchange.expect_stream();
  } else if (options.rpc) {
    exchange.limit_body(exchange.max_message_size + (protocol == Protocol::grpc ? slack : 0));
  } else {
    exchange.limit_body(options.max_body_size.value_or(limits.max_body_size.bytes));
  }
}

void run_handler(http::Exchange& exchange, const Destination& destination,
                 const config::Settings::Limits& limits, Protocol protocol) {
  const Route::Options& options = destination.options;
  exchange.on_disconnect(disconnect_policy(options, exchange.head.method));
  exchange.max_message_size = options.max_message_size.value_or(limits.max_message_size.bytes);
  limit_body(exchange, options, limits, protocol);
  http::adopt_trace_context(exchange.head.headers);

  const TimePoint own = options.timeout ? after(*options.timeout) : never;
  const auto asked =
      protocol == Protocol::none ? std::nullopt : rpc::timeout_of(protocol, exchange.head.headers);
  const TimePoint due = asked ? std::min(own, after(*asked, exchange.arrived_at)) : own;
  exchange.deadline_is_callers = due != own;
  std::optional<Deadline> deadline;
  if (due != never) deadline.emplace(due);
  this_task::throw_if_cancelled();  // A handler that could not finish had better not start.
  Next(destination.middleware, *destination.handler, exchange.request, exchange.response)();
  exchange.hold_reply();
}

}  // namespace

Pipeline::Pipeline(const std::shared_ptr<RouteTable>& table, Registry& registry)
    : metrics_(registry) {
  replace(table);
}

void Pipeline::replace(const std::shared_ptr<RouteTable>& table) {
  const config::Settings::Limits& limits = table->limits;
  // A request's stack and buffers take about 32 KiB. That is given half of the memory, and bodies a
  // quarter.
  const std::uint64_t memory = memory_limit();
  requests_in_flight_.set_limit(
      static_cast<std::int64_t>(limits.max_requests_in_flight.value_or(memory / 2 / (32 * 1024))));
  buffered_bytes_.set_limit(static_cast<std::int64_t>(
      limits.max_buffered_bytes ? limits.max_buffered_bytes->bytes
                                : std::max(memory / 4, limits.max_body_size.bytes)));

  struct alignas(64) Reference {
    std::shared_ptr<RouteTable> table;
  };
  for (Current& current : current_.all()) {
    std::shared_ptr<RouteTable> counted_apart(std::make_shared<Reference>(Reference{table}),
                                              table.get());
    const std::scoped_lock lock(current.lock);
    current.table.swap(counted_apart);
    current.limits = {.max_header_size = limits.max_header_size.bytes,
                      .header_timeout = limits.header_timeout,
                      .stall_timeout = limits.stall_timeout,
                      .idle_timeout = limits.idle_timeout,
                      .max_connection_age = limits.max_connection_age.value_or(Duration::max())};
  }
}

std::shared_ptr<RouteTable> Pipeline::current_table() const noexcept {
  Current& current = current_.local();
  const std::scoped_lock lock(current.lock);
  return current.table;
}

http::Limits Pipeline::limits() const noexcept {
  Current& current = current_.local();
  const std::scoped_lock lock(current.lock);
  return current.limits;
}

void Pipeline::serve(http::Exchange& exchange) noexcept {
  const std::shared_ptr<RouteTable> table = current_table();
  metrics_.in_flight.add(1);
  exchange.budget = &buffered_bytes_;
  std::size_t index = 0;
  Protocol protocol = Protocol::none;
  Outcome outcome;
  try {
    const Destination& destination = table->router.match(exchange);
    index = destination.index;
    protocol = protocol_of(exchange, destination);
    outcome = admit(exchange, destination, *table, protocol);
  } catch (...) {
    exchange.abort();  // Not even an error could be sent.
  }
  exchange.ended_at = Clock::now();
  const Duration duration = exchange.ended_at - exchange.arrived_at;
  table->metrics[index].count(exchange.head.method, outcome.status, duration);
  if (protocol != Protocol::none) table->metrics[index].count_rpc(outcome.code, duration);
  if (table->logs_access) log_access(exchange, outcome, protocol, table->trusted_proxies);
  metrics_.in_flight.add(-1);
  this_task::set_name("connection");
}

Outcome Pipeline::admit(http::Exchange& exchange, const Destination& destination,
                        const RouteTable& table, Protocol protocol) {
  const Priority priority = destination.options.priority;
  this_task::set_priority(priority);
  this_task::begin_job(destination.task_name);
  if (destination.is_probe) return answer(exchange, destination, table, protocol);

  const TimePoint now = rough_now();
  if (shedder_.should_refuse(priority, now - exchange.arrived_at,
                             table.limits.max_queue_delay.value_or(Duration::max()), now)) {
    return refuse({Rejection::Reason::overload, 503, "the server is overloaded"}, exchange,
                  protocol);
  }
  if (!requests_in_flight_.try_take(1)) {
    return refuse({Rejection::Reason::in_flight, 503, "too many requests are in flight"}, exchange,
                  protocol);
  }
  const detail::ScopeExit give_back([this] { requests_in_flight_.give(1); });
  return answer(exchange, destination, table, protocol);
}

// Without an exception, whose cost an overloaded server cannot spare.
Outcome Pipeline::refuse(const Rejection& rejection, http::Exchange& exchange, Protocol protocol) {
  note(rejection);
  exchange.response.header("Retry-After", "1");
  return reply_with(rejection, exchange, protocol);
}

Outcome Pipeline::answer(http::Exchange& exchange, const Destination& destination,
                         const RouteTable& table, Protocol protocol) {
  try {
    run_handler(exchange, destination, table.limits, protocol);
    return reply_as_set(exchange, protocol);
  } catch (const Rejection& rejection) {
    note(rejection);
    return reply_with(rejection, exchange, protocol);
  } catch (const BreakerOpen& open) {
    return refuse({Rejection::Reason::breaker, 503, open.what()}, exchange, protocol);
  } catch (...) {
    return reply_with_current_exception(exchange, protocol);
  }
}

}  // namespace weft::server
