#include "weft/http/place.hpp"

#include "weft/http/rejection.hpp"
#include "weft/scheduler/detail/hosting.hpp"

namespace weft::http {

void Place::become_stream() {
  constexpr std::size_t request_state = 4 * 1024;  // Its context, its codec and its task.
  constexpr std::int64_t worth_a_system_call = 4 << 20;
  if (!places_) return;
  if (share_->streams > worth_a_system_call) detail::trim_stack();
  if (!stream_.try_take(*memory_, *share_, detail::stack_memory() + request_state + other_bytes_))
    throw out_of_memory();
  give_back();
}

}  // namespace weft::http
