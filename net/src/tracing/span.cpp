#include "weft/span.hpp"

#include <exception>

#include "weft/scheduler/task.hpp"
#include "weft/tracing/sampler.hpp"
#include "weft/tracing/span_record.hpp"

namespace weft {

// The task's context is changed by value, so a span that ends out of order, or in another task,
// leaves nothing dangling.
struct Span::State {
  tracing::SpanRecord record;
  tracing::Context outer;
  const detail::TaskTrace* task = nullptr;  // Only to compare.
  Duration queued_before{};
  std::uint32_t handoffs_before = detail::task_handoffs();
  int exceptions_before = std::uncaught_exceptions();
};

Span::Span(std::string_view name, Parent parent) {
  detail::TaskTrace* task = detail::task_trace();
  if (!tracing::is_on()) {
    if (!task || parent != Parent::none) return;
    // A request's context is passed on even then, and this must leave it.
    state_ = std::make_unique<State>();
    state_->task = task;
    state_->outer = std::exchange(task->context, {});
    return;
  }
  const bool has_parent = task && parent == Parent::current;
  if (has_parent && task->context.has_trace() && !task->context.recorded) return;

  state_ = std::make_unique<State>();
  tracing::SpanRecord& record = state_->record;
  if (has_parent) record.context = task->context;
  record.parent_id = record.context.span_id;
  record.name = name.substr(0, tracing::SpanRecord::max_name_size);
  tracing::begin_span(record.context, tracing::ParentIs::local);
  if (!this_task::exists()) return;
  if (!task) {
    task = new detail::TaskTrace;
    detail::exchange_task_trace(task);
  }
  state_->task = task;
  state_->queued_before = task->queued_for;
  state_->outer = std::exchange(task->context, record.context);
}

Span::~Span() {
  if (!state_) return;
  tracing::SpanRecord& record = state_->record;
  detail::TaskTrace* task = detail::task_trace();
  const bool is_current =
      task && task == state_->task && task->context.span_id == record.context.span_id;
  if (is_current) task->context = std::move(state_->outer);
  if (!record.context.recorded) return;
  try {
    if (is_current) {
      record.set_scheduling(task->queued_for - state_->queued_before,
                            detail::task_handoffs() - state_->handoffs_before);
    }
    if (!record.failure && std::uncaught_exceptions() > state_->exceptions_before)
      record.fail("an exception left the span");
  } catch (const std::bad_alloc&) {
    // The span goes without those.
  }
  record.end();
}

Span& Span::set(std::string_view key, std::string_view text) {
  if (state_) state_->record.set_text(key, text);
  return *this;
}

Span& Span::set(std::string_view key, double number) {
  if (state_) state_->record.set(key, number);
  return *this;
}

Span& Span::set_flag(std::string_view key, bool value) {
  if (state_) state_->record.set(key, value);
  return *this;
}

Span& Span::set_integer(std::string_view key, std::int64_t value) {
  if (state_) state_->record.set(key, value);
  return *this;
}

Span& Span::fail(std::string_view message) {
  if (state_) state_->record.fail(message);
  return *this;
}

std::string trace_id() {
  const detail::TaskTrace* task = detail::task_trace();
  if (!task || !task->context.has_trace()) return {};
  const auto digits = detail::trace_id_digits(task->context);
  return {digits.begin(), digits.end()};
}

}  // namespace weft
