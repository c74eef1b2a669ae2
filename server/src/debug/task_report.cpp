#include "debug/task_report.hpp"

#include WEFT_BACKTRACE_HEADER

#include <dlfcn.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <cstring>
#include <map>
#include <sstream>
#include <tuple>

#include "weft/scheduler/blocking.hpp"

namespace weft::server {
namespace {

struct Place {
  std::string function;
  std::string source;
};

// From the symbol table, and with debugging information the file and line too.
Place look_up(void* return_address) {
  constexpr auto ignore = [](void*, const char*, int) {};
  static backtrace_state* const symbols = backtrace_create_state(nullptr, 1, ignore, nullptr);
  const std::uintptr_t call = reinterpret_cast<std::uintptr_t>(return_address) - 1;
  Place place;
  const auto on_symbol = [](void* found, std::uintptr_t, const char* name, std::uintptr_t,
                            std::uintptr_t) {
    if (!name) return;
    const std::string without_clone_suffix(name, std::strcspn(name, "."));
    static_cast<Place*>(found)->function = boost::core::demangle(without_clone_suffix.c_str());
  };
  // It reports inlined calls first, so the last is in the function that the symbol names.
  const auto on_line = [](void* found, std::uintptr_t, const char* file, int line, const char*) {
    if (file)
      static_cast<Place*>(found)->source = std::string(" at ") + file + ':' + std::to_string(line);
    return 0;
  };
  backtrace_syminfo(symbols, call, on_symbol, ignore, &place);
  backtrace_pcinfo(symbols, call, on_line, ignore, &place);
  if (Dl_info object{}; place.function.empty() && dladdr(return_address, &object) != 0) {
    place.function = std::string("in ") + object.dli_fname;
  }
  return place;
}

std::string report(const std::vector<TaskInfo>& tasks) {
  using Key =
      std::tuple<TaskInfo::State, std::string_view, std::string_view, std::vector<void*>, bool>;
  std::map<Key, std::size_t> groups;
  for (const TaskInfo& task : tasks) {
    ++groups[{task.state, task.name, task.wait_reason, task.stack, task.stack_is_guessed}];
  }

  constexpr std::array states{"running", "blocked", "runnable", "waiting: "};
  std::ostringstream text;
  text << tasks.size() << " tasks\n";
  for (const auto& [key, count] : groups) {
    const auto& [state, name, reason, stack, guessed] = key;
    text << '\n'
         << count << " x \"" << name << "\" " << states.at(static_cast<std::size_t>(state))
         << reason << '\n';
    for (void* address : stack) {
      const auto [function, source] = look_up(address);
      text << (guessed ? "  ? " : "    ") << address << ' ' << function << source << '\n';
    }
  }
  return text.str();
}

}  // namespace

std::string report_tasks(const Scheduler& scheduler) {
  return blocking([&] { return report(scheduler.tasks()); });
}

}  // namespace weft::server
