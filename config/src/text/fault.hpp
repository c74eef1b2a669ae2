#pragma once

#include <stdexcept>
#include <string>

namespace weft::config {

/// A mistake in the user's settings. what() is the whole message: "weftd.yaml:7: ...".
class Fault : public std::runtime_error {
 public:
  /// `place` is a file and line, a flag or an environment variable.
  Fault(const std::string& place, const std::string& problem)
      : std::runtime_error(place + ": " + problem) {}
};

inline std::string place_in(const std::string& file, int line) {
  return file + ':' + std::to_string(line);
}

}  // namespace weft::config
