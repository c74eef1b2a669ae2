#include "http/http2/stream.hpp"

#include "http/http2/engine.hpp"
#include "weft/http/fields.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/detail/scope_exit.hpp"

namespace weft::http2 {

void copy_fields_to_send(const Headers& from, Headers& to) {
  http::copy_end_to_end(
      from, to, [](std::string_view name) { return !http::iequals(name, "Content-Length"); });
}

void Stream::attach(Engine& engine) noexcept {
  engine_ = &engine;
  awaits_owner_.store(false, std::memory_order_relaxed);  // Nothing else can reach it yet.
  torn_ = false;
  owned_ = {};
  shared_ = {};
  outgoing_head_.clear();
  outgoing_trailers_.clear();
}

void Stream::release_buffers() noexcept {
  for (std::string* buffer : {&incoming_, &reading_, &outgoing_, &sending_}) {
    buffer->clear();
    if (buffer->capacity() > 4096) std::string().swap(*buffer);
  }
}

template <class Condition>
bool Stream::wait(std::unique_lock<detail::SpinLock>& lock, TimePoint timeout,
                  Condition condition) {
  ++shared_.waiters;
  const detail::ScopeExit count_out([this] { --shared_.waiters; });
  return changed_.wait_until(lock, timeout, [&] { return shared_.failure || condition(); });
}

Stream::Outcome Stream::await_head(TimePoint timeout) {
  std::unique_lock lock(lock_);
  if (!wait(lock, timeout, [this] { return shared_.head_arrived; })) return Outcome::timed_out;
  return shared_.head_arrived ? Outcome::done : Outcome::broken;
}

Stream::Outcome Stream::receive_piece(std::string_view& piece, Duration patience) {
  checkpoint();
  this_task::throw_if_cancelled();
  const auto has_news = [this] { return !incoming_.empty() || shared_.input_ended; };
  std::unique_lock lock(lock_);
  if (!has_news() && !wait(lock, after(patience), has_news)) return Outcome::timed_out;
  if (!has_news()) return Outcome::broken;
  reading_.clear();
  reading_.swap(incoming_);
  piece = reading_;
  shared_.credit += piece.size();
  const bool worth_reporting = shared_.credit >= window / 4 && !shared_.input_ended;
  lock.unlock();
  if (worth_reporting) tell_owner();
  return Outcome::done;
}

void Stream::post_head() noexcept {
  const std::scoped_lock lock(lock_);
  shared_.head_posted = true;
}

bool Stream::send_piece(std::string_view bytes) {
  if (torn_) {
    break_off();  // The peer would take these bytes for the rest of that piece.
    return false;
  }
  do {
    std::unique_lock lock(lock_);
    wait(lock, never, [this] { return outgoing_.size() < send_buffer; });
    if (shared_.failure) return false;
    const std::string_view fitting = bytes.substr(0, send_buffer - outgoing_.size());
    outgoing_ += fitting;
    bytes.remove_prefix(fitting.size());
    torn_ = !bytes.empty();
    lock.unlock();
    tell_owner();
  } while (!bytes.empty());
  return true;
}

void Stream::end(std::string_view tail, bool with_head, bool may_follow_a_cut) noexcept {
  if (torn_ && !(tail.empty() && may_follow_a_cut)) return break_off();
  {
    const std::scoped_lock lock(lock_);
    shared_.head_posted = shared_.head_posted || with_head;
    shared_.tail = tail;
    shared_.output = Output::ended;
  }
  tell_owner();
}

void Stream::break_off() noexcept {
  {
    const std::scoped_lock lock(lock_);
    shared_.output = Output::broken_off;
  }
  tell_owner();
}

void Stream::ask_to_continue() noexcept {
  {
    const std::scoped_lock lock(lock_);
    shared_.continue_wanted = true;
  }
  tell_owner();
}

void Stream::release() noexcept { engine_->notify({this, true}); }

// The owner clears the flag before it looks, so it either sees the change or is told again.
void Stream::tell_owner() noexcept {
  if (!awaits_owner_.exchange(true)) engine_->notify({this, false});
}

std::optional<std::uint32_t> Stream::failure() const noexcept {
  const std::scoped_lock lock(lock_);
  return shared_.failure;
}

void Stream::fail(std::uint32_t code) noexcept {
  tell_user([&](Shared& shared) {
    if (shared.failure) return;
    shared.failure = code;
    on_broken();
  });
}

}  // namespace weft::http2
