#include "library.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>

bool library_keeps_user(int user, void (*wait)()) {
  thread_local int current_user = -1;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, nullptr);
    return made;
  }();
  current_user = user;
  pthread_setspecific(key, &user);
  errno = user;
  wait();
  return errno == user && current_user == user && pthread_getspecific(key) == &user;
}

void library_locks(void (*wait)()) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  wait();
}

int library_initialises(void (*wait)()) {
  static std::atomic<int> runs{0};
  static const int result = (wait(), ++runs);
  return result;
}

int library_uses_large_frame() {
  std::array<volatile char, 336 * 1024> frame;
  frame.front() = 1;
  frame.back() = 2;
  return frame.front() + frame.back();
}
