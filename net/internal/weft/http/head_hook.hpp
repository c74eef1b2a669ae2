#pragma once

#include <memory>
#include <vector>

#include "weft/http/request_head.hpp"

namespace weft::http {

/// Has the last word on a reply's fields, whether a handler, an upstream or an error gave them.
class HeadHook {
 public:
  virtual ~HeadHook() = default;

  /// It runs again if an error replaces the reply, and in another task for a preempted handler.
  virtual void before_head(const RequestHead& request, int status, Headers& reply) const = 0;
};

/// They run in this order, so the hook that was added last wins.
using HeadHooks = std::vector<std::shared_ptr<const HeadHook>>;

}  // namespace weft::http
