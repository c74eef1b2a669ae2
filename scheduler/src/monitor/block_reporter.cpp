#include "monitor/block_reporter.hpp"

#include <algorithm>
#include <cstdio>

#include "core/runtime.hpp"
#include "core/worker.hpp"

namespace weft::detail {

void BlockReporter::suspect(const Worker& worker, TimePoint now) noexcept {
  const char* name = worker.task_name();
  if (suspect_ || now < next_report_ || !name) return;
  const auto reported_lately = [&](const Sighted& earlier) {
    return earlier.name == name && now - earlier.time < std::chrono::minutes(1);
  };
  if (std::ranges::none_of(reported_, reported_lately)) suspect_ = {&worker, name, now};
}

void BlockReporter::follow_up(TimePoint now) noexcept {
  if (!suspect_ || now - suspect_->time < std::chrono::milliseconds(1)) return;
  const Sighted sighted = *std::exchange(suspect_, std::nullopt);
  const Worker& worker = *sighted.worker;
  if (thread_state(worker.thread_id) != ThreadState::asleep ||
      only_waits_for_memory(worker.thread_id) || worker.task_name() != sighted.name ||
      worker.means_to_block) {
    return;
  }
  reported_[reports_++ % reported_.size()] = sighted;
  next_report_ = now + std::chrono::seconds(1);
  std::array<char, 512> message;
  std::snprintf(message.data(), message.size(),
                "\"%.300s\" blocked its thread without saying so; wrap the call in weft::blocking",
                sighted.name);
  worker.runtime.log(Severity::warning, message.data());
}

}  // namespace weft::detail
