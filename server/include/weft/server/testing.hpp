// What `App::test` takes and gives.
#pragma once

#include <string>

#include "weft/http/headers.hpp"

namespace weft {

struct TestRequest {
  std::string method = "GET";
  std::string target = "/";
  Headers headers = {};
  std::string body = {};
};

struct TestReply {
  int status = 0;
  Headers headers;
  std::string body;
  Headers trailers;
  /// False if a streamed reply broke off.
  bool complete = false;
};

}  // namespace weft
