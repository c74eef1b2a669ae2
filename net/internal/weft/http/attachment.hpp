#pragma once

#include <atomic>
#include <memory>

namespace weft::http {

/// A place for something that lasts as long as a client's connection. Any of its requests may use
/// it.
class Attachment {
 public:
  struct Value {
    virtual ~Value() = default;
  };

  Attachment() = default;
  Attachment(Attachment&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  Attachment& operator=(Attachment&&) = delete;
  ~Attachment() { delete value_.load(); }

  [[nodiscard]] Value* find() const noexcept { return value_; }
  /// The first that is offered stays, and is returned.
  Value& offer(std::unique_ptr<Value> value) noexcept {
    Value* earlier = nullptr;
    return value_.compare_exchange_strong(earlier, value.get()) ? *value.release() : *earlier;
  }

 private:
  std::atomic<Value*> value_{nullptr};
};

}  // namespace weft::http
