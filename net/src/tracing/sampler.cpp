#include "weft/tracing/sampler.hpp"

#include <atomic>
#include <random>

#include "weft/metrics/per_processor.hpp"

namespace weft::tracing {
namespace {

constexpr std::uint8_t sampled_flag = 1;
constexpr std::uint8_t random_flag = 2;
// OpenTelemetry samples by the last 56 bits of the trace id, so services of one ratio agree.
constexpr std::uint64_t randomness_range = std::uint64_t{1} << 56U;

constinit std::atomic<bool> tracing_is_on{false};
constinit std::atomic<bool> follows_caller{true};
constinit std::atomic<std::uint64_t> sampling_threshold{0};

// SplitMix64. It has no thread_local, which would cost each task of a program its own.
class IdSource {
 public:
  /// Never zero. The two halves of a trace id come from two calls.
  static std::uint64_t next() {
    static auto& sources = *new PerProcessor<IdSource>;  // Outlives static destructors.
    IdSource& source = sources.local();
    // Relaxed: it only has to differ from the others.
    std::uint64_t id = source.state_.fetch_add(source.step_, std::memory_order_relaxed);
    id = (id ^ id >> 30U) * 0xBF58476D1CE4E5B9;
    id = (id ^ id >> 27U) * 0x94D049BB133111EB;
    return std::max<std::uint64_t>(id ^ id >> 31U, 1);
  }

 private:
  static std::uint64_t seed() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
  }

  std::atomic<std::uint64_t> state_{seed()};
  const std::uint64_t step_ = seed() | 1U;
};

}  // namespace

void set_sampling(std::optional<Sampling> sampling) noexcept {
  if (sampling) {
    follows_caller = sampling->follows_caller;
    sampling_threshold =
        static_cast<std::uint64_t>((1 - sampling->ratio) * static_cast<double>(randomness_range));
  }
  tracing_is_on = sampling.has_value();
}

bool is_on() noexcept { return tracing_is_on; }

void begin_span(Context& context, ParentIs parent) {
  const bool is_root = !context.has_trace();
  if (is_root) context.trace_id = {IdSource::next(), IdSource::next()};
  if (is_root || parent == ParentIs::remote) {
    context.recorded = !is_root && follows_caller
                           ? (context.flags & sampled_flag) != 0
                           : context.trace_id[1] % randomness_range >= sampling_threshold;
    context.flags = (context.flags & random_flag) | (context.recorded ? sampled_flag : 0);
    if (context.recorded) {
      context.clock_offset =
          std::chrono::system_clock::now().time_since_epoch() - Clock::now().time_since_epoch();
    }
  }
  // A span that nobody will see needs no id of its own, only a valid one.
  if (context.recorded) {
    context.span_id = IdSource::next();
  } else if (is_root) {
    context.span_id = context.trace_id[0];
  }
}

}  // namespace weft::tracing
