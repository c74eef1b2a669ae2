#pragma once

namespace weft::detail {

/// A static object that is never destroyed, since tasks may run on while the program exits.
template <class T>
union Immortal {
  template <class... Arguments>
  explicit Immortal(Arguments... arguments) : value(arguments...) {}
  Immortal(const Immortal&) = delete;
  Immortal& operator=(const Immortal&) = delete;
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): that would be deleted.

  T value;
};

}  // namespace weft::detail
