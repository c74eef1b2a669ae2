// Finds a counter by a small number, for paths that are too hot for Family::with and its lock.
#pragma once

#include <atomic>
#include <forward_list>
#include <mutex>
#include <new>

#include "weft/metrics/registry.hpp"

namespace weft {

/// For a few dozen keys, such as status codes. `labels()` gives the label values of a new key.
class LabelledCounters {
 public:
  explicit LabelledCounters(Family<Counter>& family) noexcept : family_(family) {}

  template <class Labels>
  Counter& with(int key, const Labels& labels) {
    if (Counter* counter = find(key)) [[likely]]
      return *counter;
    const std::scoped_lock lock(adding_);
    if (Counter* counter = find(key)) return *counter;
    series_.push_front({key, family_.with(labels()), newest_});
    newest_ = &series_.front();
    return series_.front().counter;
  }

  template <class Labels>
  void add(int key, const Labels& labels) noexcept {
    try {
      with(key, labels).add();
    } catch (const std::bad_alloc&) {
      // The work has been done, and only its count is lost.
    }
  }

 private:
  struct Series {
    int key;
    Counter& counter;
    const Series* older;
  };

  [[nodiscard]] Counter* find(int key) const noexcept {
    for (const Series* series = newest_; series; series = series->older) {
      if (series->key == key) return &series->counter;
    }
    return nullptr;
  }

  Family<Counter>& family_;
  std::atomic<const Series*> newest_{nullptr};
  std::mutex adding_;  // Guards the rest.
  std::forward_list<Series> series_;
};

}  // namespace weft
