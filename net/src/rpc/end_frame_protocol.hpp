#pragma once

#include <string>

#include "rpc/framed_call.hpp"

namespace weft::rpc {

/// Browsers cannot read HTTP's trailers, so gRPC-Web and Connect's streams put the outcome and the
/// trailers in a last frame of the body. The status is always 200.
class EndFrameProtocol : public WireProtocol {
 public:
  void serve(const Method& method, http::RequestContext& context) const override;
  [[nodiscard]] std::uint64_t max_body_size(std::size_t max_message_size) const noexcept final {
    return format_.max_body_size(max_message_size);
  }
  [[nodiscard]] bool frames_messages() const noexcept final { return true; }

  int write_error(const Error& error, Headers& headers, std::string& body) const override;
  http::Outcome fail(const Error& error, http::RequestContext& context) const override;
  http::Outcome finish(http::RequestContext& context) const final;

 protected:
  constexpr explicit EndFrameProtocol(const FrameFormat& format) : format_(format) {}
  ~EndFrameProtocol() = default;

 private:
  /// `error` is null if the call has succeeded.
  [[nodiscard]] virtual std::string end_frame(const Error* error, Headers trailers) const = 0;
  [[nodiscard]] std::string encoded_end_frame(const Error* error, Headers trailers) const;

  [[nodiscard]] std::optional<Code> code_of(const Response& /*reply*/) const noexcept final {
    return std::nullopt;
  }

  FrameFormat format_;
};

}  // namespace weft::rpc
