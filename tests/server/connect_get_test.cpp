#include <gtest/gtest.h>

#include "echo.hpp"
#include "weft/server.hpp"

namespace weft {
namespace {

TEST(ConnectGet, GoesThroughItsMethodsMiddlewareAndNeverToAWildcard) {
  demo::v1::EchoService service;
  App app;
  app.get("/*", [](Request&, Response& response) { response.text("a page"); });
  app.add(service).method("Say").use([](Request&, Response&, Next) { throw Error(401); });
  const std::string query = "?encoding=json&message=%7B%7D";
  EXPECT_EQ(app.test({.target = "/weft.demo.v1.Echo/Say" + query}).status, 401);
  const TestReply refused = app.test({.target = "/weft.demo.v1.Echo/Count" + query});
  EXPECT_EQ(refused.status, 405);
  EXPECT_EQ(refused.headers.get("Allow"), "POST");
  EXPECT_EQ(app.test({.method = "PUT", .target = "/weft.demo.v1.Echo/Say"}).headers.get("Allow"),
            "GET, HEAD, POST");
  EXPECT_EQ(app.test({.target = "/other"}).body, "a page");
}

}  // namespace
}  // namespace weft
