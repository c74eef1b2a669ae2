#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <system_error>

#include "weft/http/codec.hpp"
#include "weft/scheduler/condition_variable.hpp"
#include "weft/server/testing.hpp"

namespace weft::server {

/// A connection in memory, between a handler and a test that run at once. Like a socket it holds
/// only so much, so an endless stream waits for the test to read.
class TestWire final : public http::Codec, private http::UpgradedConnection {
 public:
  /// `cancel` cancels the handler.
  TestWire(std::string body, std::function<void()> cancel)
      : cancel_(std::move(cancel)), input_(std::move(body)) {}

  // For the test.

  /// Waits for the head, which does not change afterwards.
  const TestReply& await_head() {
    std::unique_lock lock(lock_);
    changed_.wait(lock, [this] { return reply_.status != 0 || output_ended_; });
    return reply_;
  }

  std::string take_output() {
    std::unique_lock lock(lock_);
    changed_.wait(lock, [this] { return !output_.empty() || output_ended_; });
    if (output_.empty()) return {};
    std::string piece = std::move(output_.front());
    output_.pop_front();
    output_size_ -= piece.size();
    changed_.notify_all();
    return piece;
  }

  void give_input(std::string_view bytes) {
    change([&] { input_ += bytes; });
  }

  [[nodiscard]] bool complete() const {
    const std::scoped_lock lock(lock_);
    return reply_.complete;
  }

  void hang_up() noexcept {
    sever();
    if (cancels_) cancel_();
  }

  void end_output() noexcept override {
    change([this] { output_ended_ = true; });
  }

 private:
  static constexpr std::size_t capacity = 64 * 1024;

  template <class Change>
  void change(Change apply) {
    const std::scoped_lock lock(lock_);
    apply();
    changed_.notify_all();
  }

  void add_output(const http::ReplyHead* head, std::string_view piece) {
    change([&] {
      if (head) {
        reply_.status = head->status;
        reply_.headers = head->headers;
        if (!head->content_type.empty()) reply_.headers.set("Content-Type", head->content_type);
      }
      if (!piece.empty()) output_.emplace_back(piece);
      output_size_ += piece.size();
    });
  }

  std::string_view receive(bool /*may_pause*/) override {
    std::unique_lock lock(lock_);
    changed_.wait(lock, [this] { return !upgraded_ || !input_.empty() || gone_; });
    return received_ = std::exchange(input_, {});
  }
  [[nodiscard]] const Headers& trailers() const noexcept override { return reply_.trailers; }

  bool send(const http::ReplyHead* head, std::string_view piece) override {
    await_room();
    add_output(head, piece);
    return !gone_;
  }

  bool send_file(const http::ReplyHead& head, net::FilePart file) override {
    std::string bytes(file.size, '\0');
    return send(&head, file.read_into(bytes));
  }

  void finish(const http::ReplyHead* head, const http::ReplyTail& tail) override {
    add_output(head, tail.bytes);
    change([this] { reply_.complete = output_ended_ = true; });
  }

  void finish_instead(const http::ReplyHead& head, std::string_view body) override {
    add_output(&head, body);
    change([this] { reply_.complete = output_ended_ = true; });
  }

  std::shared_ptr<UpgradedConnection> upgrade_in_place(const http::ReplyHead& head) override {
    cancels_ = false;
    change([this] { upgraded_ = true; });
    add_output(&head, {});
    return {std::shared_ptr<void>(), static_cast<UpgradedConnection*>(this)};
  }

  void abort() noexcept override { end_output(); }
  [[nodiscard]] bool client_gone() const noexcept override { return gone_; }
  void cancel_on_disconnect(bool cancel) noexcept override { cancels_ = cancel; }
  void cancel_handler() noexcept override { cancel_(); }

  void release_input() noexcept override {}

  bool try_send(std::span<std::string_view> pieces) override {
    if (gone_) throw std::system_error(std::make_error_code(std::errc::broken_pipe));
    if (output_size_ >= capacity) return false;
    for (std::string_view& piece : pieces) add_output(nullptr, std::exchange(piece, {}));
    return true;
  }

  void await_room() override {
    std::unique_lock lock(lock_);
    changed_.wait(lock, [this] { return output_size_ < capacity || gone_; });
  }

  void sever() noexcept override {
    change([this] { gone_ = output_ended_ = true; });
  }

  const std::function<void()> cancel_;
  std::atomic<bool> cancels_{false};
  std::string received_;  // The handler's.

  mutable std::mutex lock_;  // Guards the rest. The atomics may be read without it.
  ConditionVariable changed_;
  TestReply reply_;
  std::string input_;
  std::deque<std::string> output_;
  std::atomic<std::size_t> output_size_{0};
  std::atomic<bool> gone_{false};
  bool upgraded_ = false;
  bool output_ended_ = false;
};

}  // namespace weft::server
