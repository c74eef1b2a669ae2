#include "core/processors.hpp"

#include <string>
#include <system_error>

namespace weft::detail {

std::size_t Processors::queued() const noexcept {
  std::size_t total = 0;
  for (const Processor* processor : all()) total += processor->queue.size();
  return total;
}

std::uint64_t Processors::picks() const noexcept {
  std::uint64_t total = 0;
  for (const Processor* processor : all()) total += processor->picks.read();
  return total;
}

void Processors::resize(unsigned in_use, Runtime& owner) {
  for (unsigned index = count_; index < in_use; ++index) {
    try {
      owned_.push_back(std::make_unique<Processor>(owner, index));
    } catch (const std::system_error& error) {
      throw std::system_error(error.code(), "procs is " + std::to_string(in_use) +
                                                ", and each takes three file descriptors");
    }
    table_[index] = owned_.back().get();
    count_ = index + 1;
  }
  in_use_ = in_use;
}

}  // namespace weft::detail
