#include "weft/http/drain.hpp"

namespace weft::http {

Drain::Watch::Watch(Drain& drain, Codec& codec) : drain_(drain) {
  const std::scoped_lock lock(drain.lock_);
  entry_ = drain.watching_.insert(drain.watching_.end(), &codec);
  if (drain.begun_) codec.cancel_handler();
}

Drain::Watch::~Watch() {
  const std::scoped_lock lock(drain_.lock_);
  drain_.watching_.erase(entry_);
}

void Drain::begin() noexcept {
  const std::scoped_lock lock(lock_);
  begun_ = true;
  for (Codec* codec : watching_) codec->cancel_handler();
}

}  // namespace weft::http
