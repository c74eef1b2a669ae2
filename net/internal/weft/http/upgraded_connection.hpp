#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "weft/net/memory.hpp"

namespace weft::http {

/// The bytes of a connection after its 101. One task may read while another writes. Calls that wait
/// throw `Cancelled`, and a failed or stalled connection throws `std::system_error`.
class UpgradedConnection {
 public:
  /// The next piece, which lasts until the next call. Empty once the client has closed its side.
  /// With `may_pause` there is no timeout.
  virtual std::string_view receive(bool may_pause) = 0;
  /// Frees the last piece sooner.
  virtual void release_input() noexcept = 0;
  /// Even behind input that is unread. Any task may ask.
  [[nodiscard]] virtual bool peer_has_closed() const noexcept { return false; }

  /// Writes what fits now, and leaves the rest in `pieces`. True once all has gone.
  virtual bool try_send(std::span<std::string_view> pieces) = 0;
  /// Waits until `try_send` may get further.
  virtual void await_room() = 0;

  /// Tells the client that nothing more will come.
  virtual void end_output() noexcept = 0;
  /// Gives the connection up, which ends the waits of its reader and its writer.
  virtual void sever() noexcept = 0;

 protected:
  ~UpgradedConnection() = default;
};

/// What goes on with a connection once the request that upgraded it has ended.
struct Takeover {
  /// The connection closes when it returns or throws.
  std::function<void(UpgradedConnection&)> serve;
  net::StreamCharge charge;
};

}  // namespace weft::http
