#pragma once

#include "core/processor.hpp"
#include "weft/scheduler/detail/assert.hpp"

namespace weft::detail {

/// A worker's hold on a processor, and the only way from a worker to what a processor owns.
///
///     none ── acquire ──► claimed ── unclaim ──► revocable
///      ▲ ▲                 │   ▲                  │   │
///      │ └─── surrender ───┘   └───── claim ──────┘   │
///      └───────── claim, if the monitor was first ────┘
class Lease {
 public:
  /// For a processor that is claimed and has no other holder.
  void acquire(Processor& processor) noexcept {
    WEFT_ASSERT(state_ == State::none);
    WEFT_ASSERT(ProcessorState::mode(processor.state.read()) == ProcessorState::Mode::claimed);
    processor_ = &processor;
    state_ = State::claimed;
  }

  /// Gives the processor up. It stays claimed, for its next holder.
  Processor& surrender() noexcept {
    WEFT_ASSERT(claimed());
    state_ = State::none;
    return *processor_;
  }

  /// Before user code runs. The worker keeps the processor, but the monitor may now take it.
  void unclaim(ProcessorState::Mode mode) noexcept {
    WEFT_ASSERT(claimed());
    state_ = State::revocable;
    ticket_ = processor_->state.unclaim(mode);
  }

  /// On coming back from user code. False if the processor is lost.
  bool claim() noexcept {
    WEFT_ASSERT(!claimed());
    if (state_ == State::none) return false;
    state_ = processor_->state.claim(ticket_) ? State::claimed : State::none;
    return claimed();
  }

  [[nodiscard]] bool claimed() const noexcept { return state_ == State::claimed; }
  /// For user code: whether the monitor has left the processor alone so far.
  [[nodiscard]] bool unrevoked() const noexcept {
    return state_ == State::revocable && processor_->state.read() == ticket_;
  }

  Processor& operator*() const noexcept {
    WEFT_ASSERT(claimed());
    return *processor_;
  }
  Processor* operator->() const noexcept { return &**this; }

  /// The processor that is held, or was held last. Only for its parts that need no claim.
  [[nodiscard]] Processor& latest() const noexcept { return *processor_; }

 private:
  enum class State : std::uint8_t { none, claimed, revocable };

  Processor* processor_ = nullptr;
  ProcessorState::Ticket ticket_ = 0;
  State state_ = State::none;
};

}  // namespace weft::detail
