// The scheduler's one thread-local variable. It must stay the only one: thread_locals/program.cpp
// takes any further byte of thread-local storage for the program's own.
#pragma once

#include <array>
#include <cstdint>

#include "weft/scheduler/detail/ranked_lock.hpp"

namespace weft::detail {

struct Carrier;
struct LocalValue;

struct ThreadContext {
  /// Always a worker. Null on a plain thread.
  Carrier* carrier = nullptr;
  /// The `TaskLocal` values of a plain thread.
  LocalValue* plain_locals = nullptr;
  /// How many locks of each rank are held. Counted only for assertions.
  std::array<std::uint32_t, static_cast<std::size_t>(LockRank::leaf) + 1> ranked_locks{};
};

/// A task may be on another thread after any wait, so read it only in WEFT_OPAQUE functions, or in
/// ones that never wait and are never inlined into one that does.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadContext thread_context;

}  // namespace weft::detail
