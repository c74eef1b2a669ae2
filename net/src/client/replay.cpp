#include "client/replay.hpp"

#include "weft/scheduler/cancellation.hpp"

namespace weft::client {

std::optional<unsigned> Replay::begin_write() {
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return failed_ || (!restarting_ && !resending_); });
  if (failed_) return std::nullopt;
  writing_ = true;
  return attempt_;
}

template <class Keep>
bool Replay::end_with(Keep keep) noexcept {
  const std::scoped_lock lock(lock_);
  writing_ = false;
  if (restarting_) {
    changed_.notify_all();
    return false;
  }
  try {
    if (intact_ && !keep()) forget();
  } catch (const std::bad_alloc&) {
    forget();
  }
  return true;
}

bool Replay::end_write(std::string_view piece) noexcept {
  return end_with([&] {
    const std::size_t size = bytes_.size() + piece.size();
    if (size > most || (size > net::Charge::small && charge_.budget().tight())) return false;
    bytes_ += piece;
    return charge_.try_resize(bytes_.capacity());
  });
}

bool Replay::end_finish(const Headers& trailers) noexcept {
  return end_with([&] {
    trailers_ = trailers;
    return true;
  });
}

void Replay::fail_write(bool torn) noexcept {
  const std::scoped_lock lock(lock_);
  writing_ = false;
  if (torn) intact_ = false;
  changed_.notify_all();
}

bool Replay::await_turn_to_lead(unsigned attempt) {
  std::unique_lock lock(lock_);
  changed_.wait(lock, [&] { return attempt_ != attempt || !led_ || !intact_; });
  if (attempt_ != attempt || !intact_) return false;
  return led_ = true;
}

bool Replay::give_up(unsigned attempt) {
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return !restarting_; });
  if (attempt_ != attempt) return false;
  forget();
  return true;
}

void Replay::begin_leading() {
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return !led_; });
  led_ = true;
}

void Replay::end_leading(bool for_good) noexcept {
  const std::scoped_lock lock(lock_);
  led_ = false;
  if (for_good) forget();
  changed_.notify_all();
}

void Replay::await_writer() noexcept {
  const Shield shield;
  std::unique_lock lock(lock_);
  changed_.wait(lock, [this] { return !writing_ && !resending_; });
}

void Replay::begin_resending() noexcept {
  const std::scoped_lock lock(lock_);
  resending_ = true;
}

void Replay::end_resending() noexcept {
  const std::scoped_lock lock(lock_);
  resending_ = false;
  changed_.notify_all();
}

void Replay::end_restart(bool started) noexcept {
  const std::scoped_lock lock(lock_);
  restarting_ = false;
  failed_ = !started;
  ++attempt_;
  changed_.notify_all();
}

void Replay::forget() noexcept {
  intact_ = false;
  std::string().swap(bytes_);
  charge_.clear();
}

}  // namespace weft::client
