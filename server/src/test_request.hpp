#pragma once

#include "weft/http/service.hpp"
#include "weft/server/testing.hpp"

namespace weft::server {

/// Serves `given` as if it had come over HTTP/1.1 from this machine. `codec` must yield its body.
inline void serve_test_request(const TestRequest& given, http::Codec& codec,
                               http::Service& service) {
  http::RequestHead head;
  head.method = given.method;
  head.protocol = "HTTP/1.1";
  head.target.text() = given.target;
  head.headers = given.headers;
  if (!head.headers.contains("Host")) head.headers.add("Host", "localhost");
  head.has_body = !given.body.empty();
  if (head.has_body) head.content_length = given.body.size();
  head.peer = {"127.0.0.1", 0};
  head.arrived_at = Clock::now();
  try {
    head.target.parse();
    service.serve(head, codec);
  } catch (const http::Rejection& rejection) {
    http::refuse(codec, head, rejection);
  }
}

}  // namespace weft::server
