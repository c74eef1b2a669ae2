#include "weft/scheduler/shared_mutex.hpp"

#include "core/task_life.hpp"
#include "weft/scheduler/task.hpp"

namespace weft {

struct SharedMutex::Applicant : detail::Waiter {
  Role role = Role::reader;
};

bool SharedMutex::admit(Role role) noexcept {
  if (holders_ > 0 && (role == Role::writer || held_by_ == Role::writer)) return false;
  held_by_ = role;
  ++holders_;
  return true;
}

void SharedMutex::take(Role role) noexcept {
  checkpoint();
  detail::count_weft_lock();
  std::unique_lock guard(guard_);
  if (waiters_.empty() && admit(role)) return;
  Applicant applicant;
  applicant.role = role;
  waiters_.push_back(applicant);
  waiters_.wait(applicant, guard, "shared mutex", detail::Cancellable::no);
}

bool SharedMutex::try_take(Role role) noexcept {
  const std::scoped_lock guard(guard_);
  if (!waiters_.empty() || !admit(role)) return false;
  detail::count_weft_lock();
  return true;
}

void SharedMutex::release() noexcept {
  detail::count_weft_unlock();
  detail::Wakeups wakeups;
  const std::scoped_lock guard(guard_);
  --holders_;
  // Nothing else can end these waits, so the claim always gets the one that was admitted.
  while (!waiters_.empty() && admit(static_cast<Applicant*>(waiters_.front())->role)) {
    waiters_.claim_first(wakeups);
  }
}

}  // namespace weft
