// A function that the program defines takes the place of the C library's, for every shared library
// too. Weft does that to a few, and each of its versions passes the call on.
#pragma once

#include <dlfcn.h>

#include "system/sanitizers.hpp"

namespace weft::detail {

/// Looks the function up at its first use, since an allocator may call before any constructor has.
template <class Function>
[[gnu::always_inline]] inline Function* next_definition(void*& known, const char* name,
                                                        Function* sanitizers) noexcept {
  // Relaxed: every thread finds the same address. std::atomic's methods are real calls, which a
  // sanitizer that is starting up cannot take.
  void* found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!found) [[unlikely]] {
    // A sanitizer that is linked statically is not "next", and must still see the call.
    found = sanitizers ? reinterpret_cast<void*>(sanitizers) : dlsym(RTLD_NEXT, name);
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<Function*>(found);
}

}  // namespace weft::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters.

/// Begins the definition of the C function `int name(parameters)`, in which WEFT_NEXT is valid.
/// A sanitizer may call it before it has set itself up.
#define WEFT_INTERPOSE(name, ...) WEFT_INTERPOSE_RETURNING(int, name, __VA_ARGS__)
#define WEFT_INTERPOSE_VOID(name, ...) WEFT_INTERPOSE_RETURNING(void, name, __VA_ARGS__)
#define WEFT_INTERPOSE_RETURNING(Result, name, ...)                  \
  extern "C" [[gnu::weak]] Result __interceptor_##name(__VA_ARGS__); \
  namespace {                                                        \
  constinit void* next_##name = nullptr;                             \
  }                                                                  \
  extern "C" [[gnu::visibility("default")]] WEFT_UNINSTRUMENTED Result name(__VA_ARGS__)

/// The definition that Weft's has displaced.
#define WEFT_NEXT(name) ::weft::detail::next_definition(next_##name, #name, __interceptor_##name)

// NOLINTEND(bugprone-macro-parentheses)
