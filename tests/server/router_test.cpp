#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/server.hpp"

namespace weft {
namespace {

Handler says(std::string name, const char* parameter = nullptr) {
  return [name = std::move(name), parameter](Request& request, Response& response) {
    response.text(parameter ? name + ' ' + std::string(request.param(parameter)) : name);
  };
}

Middleware marks(const char* mark) {
  return [mark](Request&, Response& response, Next next) {
    response.headers().add("Mark", mark);
    next();
  };
}

TEST(Router, LiteralBeatsParameterWhichBeatsTheRest) {
  App app;
  app.get("/a/{rest...}", says("rest", "rest"));
  app.get("/a/{id}", says("id", "id"));
  app.get("/a/new", says("literal"));
  app.get("/a/new/x/y", says("deep"));
  app.get("/caf%C3%A9", says("escaped"));
  app.get("/b/*", says("star", "*"));
  const auto body = [&](const char* target) { return app.test({.target = target}).body; };
  EXPECT_EQ(body("/a/new"), "literal");
  EXPECT_EQ(body("/a/%6Eew?x=/y"), "literal");
  EXPECT_EQ(body("/a/7"), "id 7");
  EXPECT_EQ(body("/a/x%2Fy%20z+"), "id x/y z+");
  EXPECT_EQ(body("/a/new/x"), "rest new/x");
  EXPECT_EQ(body("/a/%41/b/"), "rest A/b/");
  EXPECT_EQ(body("/a/"), "rest ");
  EXPECT_EQ(body("/b//%2Fetc/x"), "star etc/x");
  EXPECT_EQ(body("/caf%c3%a9"), "escaped");
  EXPECT_EQ(body("/b/c/d"), "star c/d");
  EXPECT_EQ(app.test({.target = "/a"}).status, 404);
}

TEST(Router, MethodPicksAmongAllMatchingPatterns) {
  App app;
  app.post("/users/new", says("create"));
  app.get("/users/{id}", says("show"));
  app.del("/users/{name}", says("delete", "name"));
  app.any("/any", says("any"));
  app.get("/any", says("get"));
  EXPECT_EQ(app.test({.target = "/users/new"}).body, "show");
  EXPECT_EQ(app.test({.method = "DELETE", .target = "/users/al"}).body, "delete al");
  EXPECT_EQ(app.test({.method = "PUT", .target = "/any"}).body, "any");
  EXPECT_EQ(app.test({.target = "/any"}).body, "get");

  const TestReply refused = app.test({.method = "PUT", .target = "/users/new"});
  EXPECT_EQ(refused.status, 405);
  EXPECT_EQ(refused.headers.get("Allow"), "DELETE, GET, HEAD, POST");
  const TestReply head = app.test({.method = "HEAD", .target = "/users/1"});
  EXPECT_EQ(head.headers.get("Content-Length"), "4");
  EXPECT_EQ(head.body, "");
  EXPECT_EQ(app.test({.method = "OPTIONS", .target = "*"}).status, 200);
}

TEST(Router, MiddlewareRunsOutsideInWheneverItWasAdded) {
  App app;
  Routes& shop = app.group("/shops/{shop}/");
  shop.get("", says("shop", "shop")).use(marks("route"));
  shop.use(marks("group"));
  app.use(marks("first")).use(marks("second"));
  app.get("/plain", says("plain"));

  using ::testing::ElementsAre;
  const TestReply reply = app.test({.target = "/shops/7"});
  EXPECT_EQ(reply.body, "shop 7");
  EXPECT_THAT(reply.headers.get_all("Mark"), ElementsAre("first", "second", "group", "route"));
  for (const char* target : {"/plain", "/missing"}) {
    const TestReply other = app.test({.target = target});
    EXPECT_THAT(other.headers.get_all("Mark"), ElementsAre("first", "second"));
  }
}

TEST(Router, MethodThatNoRequestCanHaveIsRefused) {
  App app;
  app.route("GET /", "/", says(""));
  EXPECT_THROW(app.test({}), std::invalid_argument);
}

TEST(Router, BadOrRepeatedPatternIsRefused) {
  for (const char* pattern : {"", "a", "/{}", "/a{b}", "/{a", "/*/a", "/{a...}/b", "/{a}/{a}",
                              "/:id", "/a?b", "/x/{b}"}) {
    App app;
    app.get("/x/{a}", says(""));
    app.get(pattern, says(""));
    EXPECT_THROW(app.test({}), std::invalid_argument) << pattern;
  }
}

}  // namespace
}  // namespace weft
