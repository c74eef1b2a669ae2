#pragma once

#include <cstddef>

// Weak, so that they are called whenever the program has a sanitizer, however Weft was built.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, std::size_t);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, std::size_t*);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned);
[[gnu::weak]] void __tsan_destroy_fiber(void*);
[[gnu::weak]] void __tsan_switch_to_fiber(void*, unsigned);
[[gnu::weak]] void __tsan_acquire(void*);
[[gnu::weak]] void __tsan_release(void*);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// For code that runs while a sanitizer's idea of the thread, or of its stack, is wrong.
#if __has_cpp_attribute(clang::disable_sanitizer_instrumentation)
#define WEFT_UNINSTRUMENTED [[clang::disable_sanitizer_instrumentation, gnu::noinline]]
#else
#define WEFT_UNINSTRUMENTED [[gnu::no_sanitize("address", "thread", "undefined"), gnu::noinline]]
#endif
