#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weft/tracing/propagation.hpp"

namespace weft::tracing {

struct Attribute {
  std::string key;
  std::variant<std::string, std::int64_t, double, bool> value;
};

/// OTLP's numbers.
enum class SpanKind { internal = 1, server = 2, client = 3 };

/// What is exported of one span.
struct SpanRecord {
  static constexpr std::size_t max_attributes = 64;
  static constexpr std::size_t max_name_size = 256;   // And that of a key.
  static constexpr std::size_t max_text_size = 2048;  // Of a value or a failure.

  void set_text(std::string_view key, std::string_view text);
  void set(std::string_view key, decltype(Attribute::value) value);
  void fail(std::string_view message);
  /// Sets `http.request.method`, and returns the word for the span's name.
  std::string_view set_method(std::string_view method);
  /// What the scheduler has cost the span's own task.
  void set_scheduling(Duration queued_for, std::uint32_t handoffs);
  /// Ends the span now, and queues it for export.
  void end() const noexcept;

  Context context;
  std::uint64_t parent_id = 0;
  SpanKind kind = SpanKind::internal;
  std::string name = {};
  TimePoint started_at = Clock::now();
  std::vector<Attribute> attributes = {};
  std::uint32_t dropped_attributes = 0;
  std::optional<std::string> failure = {};
};

}  // namespace weft::tracing
