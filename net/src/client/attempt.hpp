#pragma once

#include <memory>
#include <optional>

#include "client/cluster.hpp"
#include "client/signed_in.hpp"

namespace weft::client {

/// One try of a call at one address, and what its outcome says of that address.
class Attempt {
 public:
  /// Throws `BreakerOpen`.
  Attempt(Cluster& cluster, std::shared_ptr<Backend> backend, bool is_grpc, TimePoint now);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// On one of `own`, if there are such. If it throws, nothing was sent.
  void connect(std::shared_ptr<SignedIn::Entry> own, Connections::Reuse reuse, TimePoint now);

  [[nodiscard]] const std::shared_ptr<Backend>& backend() const noexcept { return backend_; }
  [[nodiscard]] Transport& transport() const noexcept { return *transport_; }

  /// Of a gRPC call, once it is known.
  [[nodiscard]] std::optional<Code> code() const noexcept { return code_; }

  // For the task that reads. The first verdict stands.

  /// `sent_at` is when the server had the whole request, or `never`.
  void note_head(TimePoint sent_at) noexcept;
  void note_end() noexcept;
  void note_failure(const CallError& error) noexcept;
  /// For what is not the address's fault. With `counted`, it still shows in the metrics.
  void excuse(bool counted) noexcept;
  /// The caller has given up, so the address takes at least this long.
  void note_abandoned(TimePoint sent_at) noexcept;

 private:
  void report_to_breaker(CircuitBreaker::Outcome outcome) noexcept;
  void judge(bool failed) noexcept;
  void judge(Code code) noexcept;

  Cluster& cluster_;
  const std::shared_ptr<Backend> backend_;
  const bool is_grpc_;
  std::optional<CircuitBreaker::Ticket> ticket_;
  std::shared_ptr<SignedIn::Entry> own_;
  std::unique_ptr<Transport> transport_;
  int status_ = 0;
  std::optional<Code> code_;
  bool judged_ = false;
  bool counted_ = true;
};

}  // namespace weft::client
