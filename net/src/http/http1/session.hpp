#pragma once

#include <memory>
#include <string>

#include "http/http1/server_codec.hpp"

namespace weft::http1 {

/// Why a session has stopped serving its connection.
struct SessionEnd {
  enum class Kind {
    nothing_came,  ///< The socket is drained, and no request has begun.
    served,        ///< The same, after one or more requests.
    close,
    linger,   ///< The connection is to be closed, but the client may still be sending.
    upgrade,  ///< The reply was a 101.
    http2,    ///< The client has sent HTTP/2's preface.
  };

  Kind kind;
  Duration patience = {};   ///< For `linger`.
  std::string unread = {};  ///< For the protocol that follows.
  std::unique_ptr<http::Takeover> takeover = {};
};

/// All that a connection needs only while it has requests. It goes from one request to the next.
class Session {
 public:
  /// `ready_at` is when input was seen, and is left at the end of the last request. Only a `fresh`
  /// connection has yet to be served.
  SessionEnd serve(http::ClientLink& link, TimePoint& ready_at, bool fresh) noexcept;

 private:
  enum class Head { complete, not_begun, closed };

  SessionEnd serve_requests(TimePoint head_started);
  Head read_head(bool first, TimePoint started);
  void charge_partial_head();
  void recycle() noexcept;
  bool discard_body();
  SessionEnd refuse(const http::Rejection& rejection);
  SessionEnd close(bool client_is_done, Duration patience);

  http::ClientLink* link_ = nullptr;
  http::Limits limits_;
  http::RequestHead head_;
  net::Charge head_charge_;
  Headers trailers_;
  RequestLine request_line_{head_};
  Reader reader_{{&request_line_, head_.headers, trailers_}};
  Writer writer_;
  ServerCodec codec_{reader_, writer_, trailers_};
};

}  // namespace weft::http1
