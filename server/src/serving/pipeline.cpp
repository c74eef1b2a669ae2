#include "serving/pipeline.hpp"

#include "serving/access_log.hpp"
#include "weft/client.hpp"
#include "weft/http/time_limit.hpp"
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

// The earlier of the route's deadline and the caller's.
TimePoint deadline_of(http::Exchange& exchange, const Route::Options& options, Protocol protocol) {
  const TimePoint own = options.timeout ? after(*options.timeout) : never;
  const auto asked =
      protocol == Protocol::none ? std::nullopt : rpc::timeout_of(protocol, exchange.head.headers);
  const TimePoint due = asked ? std::min(own, after(*asked, exchange.arrived_at)) : own;
  exchange.deadline_is_callers = due != own;
  return due;
}

void run_chain(http::Exchange& exchange, const Destination& destination) {
  if (destination.middleware.empty())
    return (*destination.handler)(exchange.request, exchange.response);
  const Handler handler = [&](Request& request, Response& response) {
    // So that a 504 in the handler's place has the headers that middleware has set.
    if (exchange.may_be_preempted()) exchange.allow_preemption();
    (*destination.handler)(request, response);
  };
  Next(destination.middleware, handler, exchange.request, exchange.response)();
}

Rejection too_many() {
  return {Rejection::Reason::in_flight, 503, "too many requests are in flight"};
}
Rejection overloaded() { return {Rejection::Reason::overload, 503, "the server is overloaded"}; }

}  // namespace

Pipeline::Pipeline(const std::shared_ptr<RouteTable>& table, Registry& registry)
    : metrics_(registry) {
  replace(table);
}

void Pipeline::replace(const std::shared_ptr<RouteTable>& table) {
  const config::Settings::Limits& limits = table->limits;
  // A request's stack and buffers take about 32 KiB, with thread-locals of a usual size. That is
  // given half of the memory, and bodies a quarter. Very large thread-locals are rationed instead.
  const std::uint64_t memory = memory_limit();
  const std::uint64_t thread_locals = thread_local_size();
  const std::uint64_t each =
      24 * 1024 + std::clamp<std::uint64_t>(thread_locals, 8 * 1024, 64 * 1024);
  requests_in_flight_.set_limit(
      static_cast<std::int64_t>(limits.max_requests_in_flight.value_or(memory / 2 / each)));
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
    const Duration allowance =
        destination.is_probe
            ? Duration::max()
            : Shedder::allowance(destination.options.priority,
                                 table->limits.max_queue_delay.value_or(Duration::max()));
    outcome =
        admit({exchange, destination, table->routes[index], table->limits, protocol, allowance});
  } catch (...) {
    if (!exchange.was_preempted()) exchange.abort();  // Not even an error could be sent.
  }
  if (exchange.was_preempted()) outcome = outcome_of_preemption(protocol);
  exchange.ended_at = Clock::now();
  const Duration duration = exchange.ended_at - exchange.arrived_at;
  table->routes[index].metrics.count(exchange.head.method, outcome.status, duration);
  if (protocol != Protocol::none) table->routes[index].metrics.count_rpc(outcome.code, duration);
  if (table->logs_access) log_access(exchange, outcome, protocol, table->trusted_proxies);
  metrics_.in_flight.add(-1);
  this_task::set_name("connection");
}

Outcome Pipeline::admit(const Routed& routed) {
  const Destination& destination = routed.destination;
  const Priority priority = destination.options.priority;
  this_task::set_priority(priority);
  this_task::set_name(destination.task_name);
  checkpoint();
  if (destination.is_probe) return answer(routed);

  const TimePoint now = rough_now();
  if (const Duration waited = now - routed.exchange.arrived_at; waited > routed.allowance)
      [[unlikely]] {
    const Duration cost = detail::cost_of(routed.state.bulkhead(destination));
    if (shedder_.should_refuse({priority, waited, routed.allowance, cost}, routed.state.demand,
                               now))
      return refuse(overloaded(), routed);
  }
  if (!requests_in_flight_.try_take(1)) return refuse(too_many(), routed);
  const detail::ScopeExit give_back([this] { requests_in_flight_.give(1); });
  return answer(routed);
}

// Without an exception, whose cost an overloaded server cannot spare.
Outcome Pipeline::refuse(const Rejection& rejection, const Routed& routed) {
  note(rejection);
  routed.exchange.response.header("Retry-After", "1");
  return reply_with(rejection, routed.exchange, routed.protocol);
}

Outcome Pipeline::answer(const Routed& routed) {
  http::Exchange& exchange = routed.exchange;
  const Route::Options& options = routed.destination.options;
  const Protocol protocol = routed.protocol;
  try {
    exchange.on_disconnect(disconnect_policy(options, exchange.head.method));
    exchange.max_message_size =
        options.max_message_size.value_or(routed.limits.max_message_size.bytes);
    limit_body(exchange, options, routed.limits, protocol);

    const detail::StackSupply stacks = detail::stack_supply();
    if (stacks == detail::StackSupply::scarce && !routed.destination.is_probe)
      return refuse(too_many(), routed);
    const TimePoint due = deadline_of(exchange, options, protocol);
    const bool ran = stacks == detail::StackSupply::rationed ? run_on_rationed_stack(routed, due)
                                                             : run_handler(routed, due);
    if (!ran) return refuse(overloaded(), routed);
    if (exchange.was_preempted()) return {};
    exchange.hold_reply();
    return reply_as_set(exchange, protocol);
  } catch (const Rejection& rejection) {
    note(rejection);
    return reply_with(rejection, exchange, protocol);
  } catch (const BreakerOpen& open) {
    return refuse({Rejection::Reason::breaker, 503, open.what()}, routed);
  } catch (...) {
    return reply_with_current_exception(exchange, protocol);
  }
}

bool Pipeline::run_on_rationed_stack(const Routed& routed, TimePoint due) {
  const TaskName route = routed.destination.task_name;
  bool ran = false;
  const auto run = [&] { ran = run_handler(routed, due); };
  if (routed.destination.is_probe) {
    StackRation::run_unlimited(route, run);
    return ran;
  }
  return stack_ration_.run(route, routed.allowance, due, run) && ran;
}

// False if the route is overloaded.
bool Pipeline::run_handler(const Routed& routed, TimePoint due) {
  http::Exchange& exchange = routed.exchange;
  http::adopt_trace_context(exchange.head.headers);
  exchange.reply_too_late = reply_too_late(routed.protocol);
  const auto run_in_bulkhead = [&] {
    detail::RequestScope scope;
    if (!scope.enter(routed.state.bulkhead(routed.destination), routed.allowance)) return false;
    this_task::throw_if_cancelled();  // A handler that could not finish had better not start.
    run_chain(exchange, routed.destination);
    return true;
  };
  if (due == never) return run_in_bulkhead();
  const http::TimeLimit time_limit(exchange, due);
  return run_in_bulkhead();
}

}  // namespace weft::server
