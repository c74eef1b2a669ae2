#include "weft/net/handshakers.hpp"

#include "weft/metrics/per_processor.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::net {

Handshakers::Handshakers() {
  try {
    for (std::size_t count = 0; count < shard_count(); ++count)
      tasks_.go({.name = "TLS handshakes", .internal = true}, [this] { serve(); });
  } catch (...) {
    jobs_.close();  // Or those that have started could not be joined.
    throw;
  }
}

bool Handshakers::run(const std::function<bool()>& step) {
  Job job{step};
  jobs_.send(&job);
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
