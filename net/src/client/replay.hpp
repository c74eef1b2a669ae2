#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "weft/http/headers.hpp"
#include "weft/net/memory.hpp"
#include "weft/scheduler/condition_variable.hpp"

namespace weft::client {

/// The start of a streamed request, kept until its reply begins so that it can be sent again.
///
/// It also keeps order between the task that writes and the one that *leads*, by waiting for the
/// reply's head and starting further attempts. That is the reader. A writer whose attempt has
/// broken leads for a moment if no reader does.
class Replay {
 public:
  static constexpr std::size_t most = 256 * 1024;

  // For the writer.

  /// Waits out a restart. Returns the attempt's number, or nothing if no attempt is left.
  std::optional<unsigned> begin_write();
  /// One of these follows. The first two are false if a restart has begun, which lacks that part.
  bool end_write(std::string_view piece) noexcept;
  bool end_finish(const Headers& trailers) noexcept;
  /// With `torn`, part of a piece may have gone, so there can be no restart.
  void fail_write(bool torn) noexcept;

  /// After a write to that attempt was lost. False if there is no need, or no use.
  bool await_turn_to_lead(unsigned attempt);
  /// Then this rules out a restart, unless there has been one, to which the write can be repeated.
  bool give_up(unsigned attempt);

  // For the leader.

  void begin_leading();
  /// With `for_good`, the reply has begun or the call has failed.
  void end_leading(bool for_good) noexcept;

  /// Asks `wanted` if the start is still at hand. If it agrees, no write begins until
  /// `end_restart`.
  template <class Wanted>
  bool begin_restart(Wanted wanted) {
    const std::scoped_lock lock(lock_);
    return restarting_ = intact_ && wanted();
  }
  /// Interrupt the attempt first. Afterwards these two may be read.
  void await_writer() noexcept;
  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }
  [[nodiscard]] const std::optional<Headers>& trailers() const noexcept { return trailers_; }
  /// While these two enclose the sending of those bytes, the writer keeps waiting.
  void begin_resending() noexcept;
  void end_resending() noexcept;
  void end_restart(bool started) noexcept;

 private:
  template <class Keep>
  bool end_with(Keep keep) noexcept;
  void forget() noexcept;

  std::mutex lock_;  // Guards the rest.
  ConditionVariable changed_;
  std::string bytes_;
  net::Charge charge_;
  std::optional<Headers> trailers_;  // Set once the body has ended.
  unsigned attempt_ = 0;
  bool intact_ = true;
  bool writing_ = false;
  bool resending_ = false;
  bool led_ = false;
  bool restarting_ = false;
  bool failed_ = false;
};

}  // namespace weft::client
