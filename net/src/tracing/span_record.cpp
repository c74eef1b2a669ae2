#include "weft/tracing/span_record.hpp"

#include "weft/tracing/otlp.hpp"
#include "weft/tracing/span_queue.hpp"

namespace weft::tracing {

void SpanRecord::set_text(std::string_view key, std::string_view text) {
  set(key, std::string(text.substr(0, max_text_size)));
}

void SpanRecord::set(std::string_view key, decltype(Attribute::value) value) {
  key = key.substr(0, max_name_size);
  if (const auto known = std::ranges::find(attributes, key, &Attribute::key);
      known != attributes.end()) {
    known->value = std::move(value);
  } else if (attributes.size() < max_attributes) {
    attributes.push_back({std::string(key), std::move(value)});
  } else {
    ++dropped_attributes;
  }
}

void SpanRecord::fail(std::string_view message) { failure = message.substr(0, max_text_size); }

// A client must not be able to add span names by its choice of method.
std::string_view SpanRecord::set_method(std::string_view method) {
  constexpr std::array<std::string_view, 9> known{"GET",    "POST",    "HEAD",    "PUT",  "PATCH",
                                                  "DELETE", "OPTIONS", "CONNECT", "TRACE"};
  const bool is_known = std::ranges::find(known, method) != known.end();
  set_text("http.request.method", is_known ? method : "_OTHER");
  if (!is_known) set_text("http.request.method_original", method);
  return is_known ? method : "HTTP";
}

void SpanRecord::set_scheduling(Duration queued_for, std::uint32_t handoffs) {
  // Beside the limit, which is for the program's own.
  attributes.push_back({"weft.run_queue.duration",
                        std::chrono::duration<double>(std::max(queued_for, Duration())).count()});
  attributes.push_back({"weft.handoffs", std::int64_t{handoffs}});
}

void SpanRecord::end() const noexcept try {
  SpanQueue::of_process().add(encode_span(*this, Clock::now()));
} catch (const std::bad_alloc&) {
  ++SpanQueue::of_process().dropped;
}

}  // namespace weft::tracing
