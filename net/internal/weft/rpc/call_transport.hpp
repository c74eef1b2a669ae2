// What carries the bytes of a generated client's calls.
#pragma once

#include <memory>
#include <string_view>

#include "weft/client.hpp"

namespace weft::rpc {

/// One call. Its methods are those of `weft::Call`.
class CallTransport {
 public:
  virtual ~CallTransport() = default;

  virtual bool write(std::string_view piece) = 0;
  virtual void finish() = 0;
  virtual int status() = 0;
  virtual const Headers& headers() = 0;
  virtual std::string_view read() = 0;
  [[nodiscard]] virtual const Headers& trailers() const noexcept = 0;
};

/// Takes the place of the network, for tests.
class InProcessServer {
 public:
  virtual ~InProcessServer() = default;

  /// As `weft::Client::open`.
  virtual std::unique_ptr<CallTransport> open(const ClientRequest& request) = 0;
};

}  // namespace weft::rpc
