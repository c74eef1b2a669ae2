// The program's own spans, for OpenTelemetry tracing.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weft {

/// A step of the calling task's work, from here to the end of the scope. It is a child of the span
/// that the task is in, or else starts a trace. Spans, calls and tasks that begin within it are its
/// children. One task may use it at a time.
class [[nodiscard]] Span {
 public:
  /// For a task that outlives the request which started it: the span starts a trace in any case.
  enum class Parent { current, none };

  explicit Span(std::string_view name, Parent parent = Parent::current);
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  /// If an exception leaves the scope, the span has failed.
  ~Span();

  /// Sets an attribute. These do nothing unless the span is sampled.
  Span& set(std::string_view key, std::string_view text);
  template <std::integral T>
  Span& set(std::string_view key, T value) {
    if constexpr (std::same_as<T, bool>) {
      return set_flag(key, value);
    } else {
      return set_integer(key, static_cast<std::int64_t>(value));
    }
  }
  Span& set(std::string_view key, double number);
  Span& fail(std::string_view message);

 private:
  struct State;

  Span& set_flag(std::string_view key, bool value);
  Span& set_integer(std::string_view key, std::int64_t value);

  std::unique_ptr<State> state_;
};

/// The 32 digits that name the calling task's trace. Empty if it is in none.
std::string trace_id();

}  // namespace weft
