#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "echo.hpp"
#include "weft/server.hpp"

namespace weft {
namespace {

using demo::v1::Echo;

demo::v1::SayRequest saying(const std::string& text) {
  demo::v1::SayRequest request;
  request.set_message(text);
  return request;
}

template <class Function>
Code code_thrown_by(Function function) {
  try {
    function();
    return Code::ok;
  } catch (const CallError& error) {
    return error.code();
  }
}

struct RpcTestClient : ::testing::Test {
  demo::v1::EchoService service;
  App app;
  ServiceRoutes methods = app.add(service);
  Echo::Client client = test_client<Echo::Client>(app);
};

TEST_F(RpcTestClient, CallsFromAThreadAndFromATask) {
  EXPECT_EQ(client.Say(saying("thread")).message(), "thread");
  run({.procs = 2}, [&] { EXPECT_EQ(client.Say(saying("task")).message(), "task"); });
}

TEST_F(RpcTestClient, StreamsGoBothWaysInTurn) {
  auto chat = client.Chat();
  for (const char* text : {"a", "b"}) {
    EXPECT_TRUE(chat.write(saying(text)));
    EXPECT_EQ(chat.read().value().message(), text);
  }
  chat.finish();
  EXPECT_FALSE(chat.read());

  auto count = client.Count({.compress = true});
  for (int sent = 0; sent < 3000; ++sent) count.write(saying("abc"));
  EXPECT_EQ(count.reply().bytes(), 9000U);
}

TEST_F(RpcTestClient, DroppingAStreamCancelsItsMethod) {
  int cancelled = 0;
  methods.use([&](Request&, Response&, Next next) {
    try {
      next();
    } catch (const Cancelled&) {
      ++cancelled;
      throw;
    }
  });
  demo::v1::RepeatRequest endless;
  endless.set_count(UINT32_MAX);
  EXPECT_TRUE(client.Repeat(endless).read());
  {
    auto chat = client.Chat();
    chat.write(saying("a"));
    EXPECT_TRUE(chat.read());
  }
  EXPECT_EQ(cancelled, 2);
}

TEST_F(RpcTestClient, MiddlewareSeesMetadataAndItsErrorsComeBackWhole) {
  methods.use([](Request& request, Response& response, Next next) {
    if (request.header("password") != "sesame")
      throw rpc::with_detail(Error(401, "sign in"), saying("detail"));
    next();
    response.trailers().add("cost", "3");
  });
  Headers trailers;
  client.Say(saying("a"), {.metadata = {{"password", "sesame"}}, .trailers = &trailers});
  EXPECT_EQ(trailers.get("cost"), "3");
  try {
    client.Say(saying("a"));
    ADD_FAILURE() << "the call was let in";
  } catch (const CallError& error) {
    EXPECT_EQ(error.code(), Code::unauthenticated);
    EXPECT_STREQ(error.what(), "sign in");
    EXPECT_EQ(rpc::find_detail<demo::v1::SayRequest>(error).value().message(), "detail");
  }
}

TEST_F(RpcTestClient, ARoutesLimitsHold) {
  methods.method("Say").max_message_size(10);
  methods.method("Chat").timeout(std::chrono::milliseconds(1));
  EXPECT_EQ(code_thrown_by([&] { client.Say(saying(std::string(20, 'a'))); }),
            Code::resource_exhausted);
  EXPECT_EQ(code_thrown_by([&] { client.Chat().read(); }), Code::deadline_exceeded);
}

TEST_F(RpcTestClient, AMissingServiceAndABadPatternAreReported) {
  App empty;
  EXPECT_EQ(code_thrown_by([&] { test_client<Echo::Client>(empty).Say({}); }), Code::unimplemented);
  app.get("no slash", [](Request&, Response&) {});
  EXPECT_THROW(client.Say({}), std::invalid_argument);
}

}  // namespace
}  // namespace weft
