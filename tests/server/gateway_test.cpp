// Hosts, redirects, headers and limits for each client, as a program uses them.
#include <gtest/gtest.h>

#include "middleware/keyed_rate_limiter.hpp"
#include "weft/http/request_context.hpp"
#include "weft/server.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

void name_the_route(Request& request, Response& response) { response.text(request.route()); }

TEST(Hosts, AGroupInheritsItsHostAndAllowListsTheMethodsOfEveryTree) {
  App app;
  app.host("B.test").group("/api").get("/{id}", name_the_route);
  app.put("/api/{id}", name_the_route);
  const Headers host{{"Host", "b.test"}};
  EXPECT_EQ(app.test({.target = "/api/1", .headers = host}).body, "b.test/api/{id}");
  EXPECT_EQ(app.test({.method = "PUT", .target = "/api/1", .headers = host}).body, "/api/{id}");
  EXPECT_EQ(app.test({.method = "POST", .target = "/api/1", .headers = host}).headers.get("Allow"),
            "GET, HEAD, PUT");
  EXPECT_EQ(app.test({.target = "/api/1"}).status, 405);
}

TEST(RequestHeaders, LeaveEarlierViewsGood) {
  App app;
  app.use([](Request& request, Response&, Next next) {
    const std::string_view before = *request.header("X-Env");
    next();
    EXPECT_EQ(before, "mine");
  });
  app.use(request_headers({{"X-Env", std::string(5000, 'p')}}));
  app.get("/", [](Request& request, Response& response) {
    EXPECT_TRUE(http::RequestContext::of(request).is_own_header("x-env"));
    EXPECT_FALSE(http::RequestContext::of(request).is_own_header("Host"));
    response.text(*request.header("X-Env"));
  });
  EXPECT_EQ(app.test({.headers = {{"X-Env", "mine"}}}).body, std::string(5000, 'p'));
}

TEST(Errors, KeepAHandlersLimitsOnCachingButNotItsLifetime) {
  App app;
  app.get("/", [](Request&, Response& response) {
    response.header("Cache-Control", "private, max-age=60");
    throw Error(404);
  });
  EXPECT_EQ(app.test({}).headers.get("Cache-Control"), "private");
}

TEST(Cors, OnTheAppCoversPreflightsAndUnmatchedPaths) {
  App app;
  app.use(cors({.origins = {"https://app.test"}}));
  app.post("/orders", name_the_route);
  const Headers asking{{"Origin", "https://app.test"}, {"Access-Control-Request-Method", "POST"}};
  EXPECT_EQ(app.test({.method = "OPTIONS", .target = "/orders", .headers = asking}).status, 204);
  const TestReply missing = app.test({.target = "/other", .headers = asking});
  EXPECT_EQ(missing.status, 404);
  EXPECT_EQ(missing.headers.get("Access-Control-Allow-Origin"), "https://app.test");
}

TEST(Cors, CoversTheReplyThatIsSentForAStuckHandler) {
  App app;
  app.use(cors({.origins = {"*"}}));
  app.get("/",
          [](Request& request, Response&) {
            while (!http::RequestContext::of(request).preemption.happened()) usleep(1000);
          })
      .timeout(200ms);
  const TestReply reply = app.test({});
  EXPECT_EQ(reply.status, 504);
  EXPECT_EQ(reply.headers.get("Access-Control-Allow-Origin"), "*");
}

TEST(Allow, TakesAListOfNetworks) {
  App app;
  app.get("/near", name_the_route).use(allow({"10.0.0.0/8", "127.0.0.0/8"}));
  app.get("/far", name_the_route).use(allow({"10.0.0.0/8"}));
  EXPECT_EQ(app.test({.target = "/near"}).status, 200);
  EXPECT_EQ(app.test({.target = "/far"}).status, 403);
}

TEST(KeyedRateLimiter, AFloodOfKeysNeitherResetsNorLocksOutOthers) {
  const TimePoint now(1h);
  server::KeyedRateLimiter limiter(3, 1min);
  for (int request = 0; request < 3; ++request) ASSERT_EQ(limiter.try_pass("greedy", now), 0s);
  for (int key = 0; key < 100'000; ++key)
    ASSERT_EQ(limiter.try_pass(std::to_string(key), now + 1s), 0s);
  EXPECT_EQ(limiter.try_pass("greedy", now + 2s), 18s);
  EXPECT_EQ(limiter.try_pass("newcomer", now + 2s), 0s);
  EXPECT_EQ(limiter.try_pass("greedy", now + 20s), 0s);
}

}  // namespace
}  // namespace weft
