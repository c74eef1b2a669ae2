// A settings file: it is refused with one line, or its canonical form reads back unchanged.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "targets.hpp"
#include "weft/config/command_line.hpp"
#include "weft/http/syntax.hpp"

namespace weft::fuzz {
namespace {

/// Empty if it is refused.
std::string canonical_form(std::string_view text) {
  static const int file = memfd_create("settings", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) >= 0,
          "the file can be written");
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  const std::array arguments{"weftd", "--check", "--config", path.c_str()};
  std::ostringstream out;
  std::ostringstream err;
  const auto environment = [](const std::string& name) {
    return name == "A" ? std::optional<std::string>("7") : std::nullopt;
  };
  const int code =
      config::load({.has_demo = true}, arguments.size(), arguments.data(), out, err, environment)
          .exit_code.value();
  require(std::ranges::count(err.str(), '\n') == (code == 0 ? 0 : 1), "a fault is one line");
  return out.str();
}

}  // namespace

Target settings() {
  return {
      [](std::string_view input) {
        // It must not read this machine's files, however the reference is spelled.
        const bool has_escape =
            input.find_first_of(std::string_view("\\\0", 2)) != std::string_view::npos;
        if (!std::ranges::search(input, std::string_view("file:"), {}, http::to_lower).empty() ||
            (has_escape && input.find('$') != std::string_view::npos))
          return;
        const std::string once = canonical_form(input);
        require(once.empty() || canonical_form(once) == once, "the canonical form reads back");
      },
      {"listen: '[::1]:80'\nscheduler: {procs: auto, time_slice: 1m0.5s, handoff: lazy}\nlimits:\n "
       " max_body_size: 1.5MiB\n  max_queue_delay: off\n",
       "log: &a {level: warn}\nshutdown:\n  <<: {delay: 1s}\nadmin: {listen: "
       "':${env:A}'}\ntrusted_proxies: [10.0.0.0/8]\n",
       "upstreams:\n  a: {endpoints: [a:1], breaker: {failures: 1}}\nroutes:\n- {path: /, proxy: "
       "a, rate_limit: 5/10s}\n",
       "routes:\n- path: /a\n  headers: {X: \"y\\t\"}\n  respond:\n    body: |\n      text\n- "
       "{path: /b/, files: ./c, gzip: yes}\n"}};
}

}  // namespace weft::fuzz
