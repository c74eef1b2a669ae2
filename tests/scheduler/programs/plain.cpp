// It has nothing that tasks must not share, until it loads a library or makes a key.
#include <dlfcn.h>
#include <pthread.h>

#include <functional>
#include <string_view>

#include "check.hpp"
#include "library.hpp"

namespace {

std::function<bool(int)> load_library() {
  const auto keeps_user = reinterpret_cast<decltype(&library_keeps_user)>(
      dlsym(dlopen(LOADED_LIBRARY, RTLD_NOW), "library_keeps_user"));
  return [keeps_user](int user) { return keeps_user(user, wait_a_little); };
}

std::function<bool(int)> make_key() {
  pthread_key_t key{};
  pthread_key_create(&key, nullptr);
  return [key](int user) {
    pthread_setspecific(key, &user);
    wait_a_little();
    return pthread_getspecific(key) == &user;
  };
}

}  // namespace

int main(int /*argc*/, char** argv) {
  weft::run({.procs = 2}, [how = std::string_view(argv[1])] {
    std::function<bool(int)> keeps_user;
    weft::Channel<int> changed;
    weft::TaskGroup earlier;
    for (int user = 1; user <= 8; ++user) {
      earlier.go([&, user] {
        changed.receive();
        check(keeps_user(user), "a task that began before the change keeps its values");
      });
    }
    wait_a_little();
    check(!weft::scheduler_stats().own_thread_locals, "a plain program shares");

    keeps_user = how == "dlopen" ? load_library() : make_key();
    check(weft::scheduler_stats().own_thread_locals, "the change is noticed");
    changed.close();
    in_tasks(1000, [&](int user) { check(keeps_user(user), "a new task keeps its values"); });
  });
}
