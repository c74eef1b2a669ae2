// Which traces this process records, and the ids that it gives them. Any thread may call these.
#pragma once

#include <optional>

#include "weft/tracing/propagation.hpp"

namespace weft::tracing {

struct Sampling {
  double ratio = 1;
  bool follows_caller = true;
};

/// Nothing turns tracing off, as it is at first.
void set_sampling(std::optional<Sampling> sampling) noexcept;
[[nodiscard]] bool is_on() noexcept;

enum class ParentIs { local, remote };

/// Makes `context` that of a new span within it, or of a new trace if it has none.
void begin_span(Context& context, ParentIs parent);

}  // namespace weft::tracing
