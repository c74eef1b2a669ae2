#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/server.hpp"

namespace weft {
namespace {

class Hooks : public ::testing::Test {
 protected:
  Hooks() {
    app_.get("/teapot", [](Request&, Response& response) {
      response.header("ETag", "\"1\"").text("half done");
      throw Error(418, "no coffee");
    });
    app_.get("/bug", [](Request&, Response&) { throw std::range_error("a secret"); });
    app_.get("/late", [](Request&, Response&) { throw Cancelled(Cancelled::Reason::deadline); });
    app_.get("/own", [](Request&, Response& response) { response.status(404).text("mine"); });
    app_.get("/once", [](Request&, Response&) {}).use(rate_limit(1, std::chrono::hours(1)));
  }

  static void in_brackets(Request& /*request*/, Response& response, const Error& error) {
    response.html('[' + std::string(error.what()) + ']');
  }

  std::string answer(const char* target, const char* method = "GET") {
    const TestReply reply = app_.test({method, target});
    return std::to_string(reply.status) + ' ' + reply.body;
  }

  App app_;
};

TEST_F(Hooks, OnErrorWritesTheBodyOfEveryErrorButNotOfAHandlersOwnReply) {
  app_.on_error(in_brackets);
  EXPECT_EQ(answer("/teapot"), "418 [no coffee]");
  EXPECT_EQ(answer("/bug"), "500 [Internal Server Error]");
  EXPECT_EQ(answer("/late"), "504 [Gateway Timeout]");
  EXPECT_EQ(answer("/nothing"), "404 [Not Found]");
  EXPECT_EQ(answer("/bug", "PUT"), "405 [Method Not Allowed]");
  EXPECT_EQ(answer("/once"), "200 ");
  EXPECT_EQ(answer("/once"), "429 [the rate limit is reached]");
  EXPECT_EQ(answer("/own"), "404 mine");

  EXPECT_TRUE(app_.test({"GET", "/once"}).headers.contains("Retry-After"));
  EXPECT_TRUE(app_.test({"PUT", "/once"}).headers.contains("Allow"));
  EXPECT_FALSE(app_.test({"GET", "/teapot"}).headers.contains("ETag"));
}

TEST_F(Hooks, AnErrorHookThatPassesOrThrowsLeavesTheUsualReply) {
  app_.on_error([](Request&, Response& response, const Error& error) {
    if (error.status() == 404) return;
    response.status(200).text("broken");
    throw std::logic_error("the hook's own bug");
  });
  EXPECT_EQ(answer("/nothing"), "404 Not Found\n");
  EXPECT_EQ(answer("/teapot"), "418 no coffee\n");
}

TEST_F(Hooks, TheInnermostErrorHookIsUsedAndCanMapAnException) {
  app_.on_error(in_brackets);
  Routes& api = app_.group("/api").on_error([](Request&, Response& response, const Error&) {
    try {
      std::rethrow_exception(std::current_exception());
    } catch (const std::range_error&) {
      response.status(422).text("out of range");
    }
  });
  api.group("/v1").get("/bug", [](Request&, Response&) { throw std::range_error("a secret"); });
  EXPECT_EQ(answer("/api/v1/bug"), "422 out of range");
  EXPECT_EQ(answer("/teapot"), "418 [no coffee]");
}

TEST_F(Hooks, AnRpcAndAReplyThatHasBegunGetNoErrorBody) {
  app_.on_error([](Request&, Response&, const Error&) { ADD_FAILURE() << "it was called"; });
  app_.get("/stream", [](Request&, Response& response) {
    response.write("begun");
    throw Error(409);
  });
  EXPECT_FALSE(app_.test({"GET", "/stream"}).complete);
  const TestReply reply = app_.test({"POST", "/a.B/C", {{"Content-Type", "application/grpc"}}});
  EXPECT_EQ(reply.headers.get("grpc-status"), "12");
}

TEST_F(Hooks, OnFinishedHearsEachFinalOutcomeEvenAfterAnotherHookThrows) {
  std::vector<std::string> heard;
  app_.on_finished([](const FinishedRequest&) { throw std::runtime_error("the hook's own bug"); });
  app_.on_finished([&](const FinishedRequest& finished) {
    heard.push_back(std::string(finished.request.route()) + ' ' + std::to_string(finished.status) +
                    ' ' + std::to_string(finished.bytes_sent));
  });
  app_.group("/api")
      .on_finished(
          [&](const FinishedRequest& done) { heard.push_back(done.request.get<std::string>()); })
      .get("/{id}", [](Request& request, Response&) { request.set(std::string("ada")); });
  for (const char* target : {"/teapot", "/nothing", "/api/7"}) answer(target);
  EXPECT_THAT(heard, ::testing::ElementsAre("/teapot 418 10", "unmatched 404 10", "ada",
                                            "/api/{id} 200 0"));
}

TEST_F(Hooks, RoutesFromOnStartCanBeTestedAndOnStopFollowsEvenAFailure) {
  bool stopped = false;
  app_.on_start(
      [&] { app_.get("/new", [](Request&, Response& response) { response.text("hi"); }); });
  app_.on_stop([&] { stopped = true; });
  EXPECT_EQ(answer("/new"), "404 Not Found\n");
  const auto body = [&] {
    EXPECT_EQ(answer("/new"), "200 hi");
    EXPECT_FALSE(stopped);
    throw std::range_error("from the test");
  };
  EXPECT_THROW(app_.run_started(body), std::range_error);
  EXPECT_TRUE(stopped);
}

}  // namespace
}  // namespace weft
