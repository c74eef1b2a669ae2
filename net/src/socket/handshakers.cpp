#include "weft/net/handshakers.hpp"

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::net {

// It is counted only once it exists, so that no job waits for one that could not start.
void Handshakers::add_task() {
  tasks_.go({.name = "TLS handshakes", .internal = true}, [this] { serve(); });
  ++count_;
}

bool Handshakers::run(const std::function<bool()>& step) {
  Job job{step};
  if (!jobs_.try_send(&job)) {
    if (count_ < shard_count()) add_task();
    jobs_.send(&job);
  }
  const Shield shield;  // The job is on this stack.
  job.done.acquire();
  if (job.failure) std::rethrow_exception(job.failure);
  return job.result;
}

void Handshakers::serve() noexcept {
  const Shield shield;
  for (std::optional<Job*> next; (next = jobs_.receive()); checkpoint()) {
    Job& job = **next;
    try {
      job.result = job.step();
    } catch (...) {
      job.failure = std::current_exception();
    }
    job.done.release();
  }
}

}  // namespace weft::net
