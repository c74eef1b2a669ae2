// For a step that has no object of its own to be the destructor of.
#pragma once

#include <utility>

namespace weft::detail {

/// Calls `step` at the end of the scope, however that comes. `step` must not throw.
template <class Step>
class [[nodiscard]] ScopeExit {
 public:
  explicit ScopeExit(Step step) noexcept : step_(std::move(step)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { step_(); }

 private:
  Step step_;
};

}  // namespace weft::detail
