#pragma once

// For a function that reads thread-local state. A caller may be on another thread after any wait,
// so the compiler must not reuse an earlier result. For g++, noinline does not ensure that.
#if __has_cpp_attribute(gnu::noipa)
#define WEFT_OPAQUE [[gnu::noipa]]
#else
#define WEFT_OPAQUE [[gnu::noinline, clang::optnone]]
#endif
