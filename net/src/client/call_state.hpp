#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "client/cluster.hpp"
#include "weft/net/memory.hpp"
#include "weft/scheduler/task_handle.hpp"

namespace weft::client {

/// One call, across its attempts to reach a backend.
class CallState {
 public:
  /// Throws if the request is not valid. It takes the request's headers.
  CallState(std::shared_ptr<Cluster> cluster, ClientRequest& request, bool whole);
  CallState(const CallState&) = delete;
  CallState& operator=(const CallState&) = delete;
  ~CallState();

  /// Sends the head, and then `body` if the request is whole.
  void start(std::string_view body);
  /// The same, and waits for the reply's head, with more attempts where they are safe.
  void send(std::string_view body);

  bool write(std::string_view piece);
  void finish(const Headers& trailers);
  Transport& await_reply();
  std::string_view read();
  void allow_pauses() noexcept { patience_ = Duration::max(); }
  [[nodiscard]] const Transport& transport() const noexcept { return *transport_; }
  [[nodiscard]] const ClientOptions& options() const noexcept { return cluster_->options(); }

 private:
  void connect();
  void wait_for_head();
  void let_go() noexcept;
  void report(CircuitBreaker::Outcome outcome) noexcept;
  [[nodiscard]] CallError silence() const;

  const std::shared_ptr<Cluster> cluster_;
  const TimePoint started_at_ = Clock::now();
  const std::string method_;
  const std::string host_;
  const bool whole_;
  const bool late_is_failure_;
  Duration patience_;  // For the task that reads.
  OutgoingHead head_;
  net::Charge charge_;
  std::optional<CircuitBreaker::Ticket> ticket_;
  bool needs_fresh_connection_ = false;
  std::shared_ptr<Backend> backend_;
  std::unique_ptr<Transport> transport_;
  std::optional<TaskHandle<void>> uploader_;

  std::uint64_t written_ = 0;  // For the task that writes.
  bool finished_ = false;
  std::atomic<TimePoint> sent_at_{never};
  std::atomic<bool> switched_{false};  // To another protocol, after a 101.
  int status_ = 0;                     // For the task that reads.
};

}  // namespace weft::client
