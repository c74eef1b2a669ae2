#pragma once

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// The word that says who may touch what a processor owns.
///
/// A worker *unclaims* its processor before it runs user code, keeping the word as a ticket, and
/// *claims* it back with that ticket whenever it re-enters the scheduler. The monitor takes the
/// processor with the very same claim. Unclaiming counts a tick, so a ticket is good only once,
/// and of a worker and the monitor exactly one succeeds. Nobody is ever interrupted.
class ProcessorState {
 public:
  using Ticket = std::uint64_t;

  enum class Mode : std::uint8_t {
    claimed,   ///< In scheduler code, or idle. It cannot be taken.
    user,      ///< In user code.
    blocking,  ///< In weft::blocking.
  };

  static Mode mode(Ticket ticket) noexcept { return static_cast<Mode>(ticket & mode_mask); }

  [[nodiscard]] Ticket read() const noexcept { return word_.load(); }

  bool claim(Ticket ticket) noexcept {
    return word_.compare_exchange_strong(ticket, ticket & ~mode_mask);
  }

  Ticket unclaim(Mode mode) noexcept {
    // Relaxed: nobody else writes a claimed word. Release pairs with the next claim().
    const Ticket ticket = word_.load(std::memory_order_relaxed) + tick + static_cast<Ticket>(mode);
    word_.store(ticket, std::memory_order_release);
    return ticket;
  }

 private:
  static constexpr Ticket mode_mask = 3;
  static constexpr Ticket tick = 4;

  std::atomic<Ticket> word_{0};
};

}  // namespace weft::detail
