// How the number of processors changes.
#include <algorithm>
#include <stdexcept>
#include <system_error>

#include "core/runtime.hpp"

namespace weft::detail {

void Runtime::set_procs(unsigned procs) {
  if (procs > max_procs) throw std::invalid_argument("procs must be at most 1024");
  const std::scoped_lock lock(resizing_);
  resize(procs != 0 ? procs : choose_procs(affinity_count(), cpu_cgroups.cpu_quota()));
  follows_machine_ = procs == 0;
}

void Runtime::follow_machine(std::optional<double> quota) noexcept {
  const std::unique_lock lock(resizing_, std::try_to_lock);
  if (!lock || !follows_machine_) return;
  try {
    resize(choose_procs(affinity_count(), quota));
  } catch (const std::exception& error) {
    log(Severity::warning, error.what());
  }
}

void Runtime::resize(unsigned procs) {
  procs = std::min({procs, options_.max_threads, max_procs});
  if (procs == procs_) return;
  for (unsigned index = processor_count_; index < procs; ++index) {
    try {
      owned_processors_.push_back(std::make_unique<Processor>(*this, index));
    } catch (const std::system_error& error) {
      throw std::system_error(error.code(), "procs is " + std::to_string(procs) +
                                                ", and each takes three file descriptors");
    }
    processors_[index] = owned_processors_.back().get();
    processor_count_ = index + 1;
  }
  procs_ = procs;
  for (Processor* processor : processors()) {
    dispatcher.set_retired(*processor, processor->index >= procs);
  }
  // A retired processor keeps a thread too, while it has sockets or timers.
  const std::ptrdiff_t permits = std::max(options_.max_threads - processor_count_, 1U);
  thread_permits.release(permits - std::exchange(permits_issued_, permits));
  dispatcher.recheck();
}

}  // namespace weft::detail
