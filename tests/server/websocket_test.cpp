#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/server.hpp"

namespace weft {
namespace {

void echo_messages(Request& /*request*/, WebSocket& socket) {
  while (const std::optional<Message> message = socket.read()) socket.write(*message);
}

CloseStatus status_after(WebSocketHandler handler) {
  App app;
  app.websocket("/", std::move(handler));
  TestWebSocket client = app.test_websocket({.headers = {{"X-Request-Id", "r1"}}});
  client.write(Message::binary("\xFF"));
  EXPECT_EQ(client.read(), std::nullopt);
  return client.close_status();
}

TEST(WebSockets, TheHandlerHasItsRequestAndRunsInsideTheMiddleware) {
  App app;
  int status_seen = 0;
  CloseStatus closed;
  app.use([&](Request& request, Response& response, Next next) {
    if (!request.query("user")) throw Error(401);
    request.set(*request.query("user"));
    response.header("X-Seen", "yes");
    next();
    status_seen = response.status();
  });
  app.websocket("/rooms/{room}", [&](Request& request, WebSocket& socket) {
    while (const std::optional<Message> message = socket.read()) {
      socket.write(request.get<std::string>() + " in " + std::string(request.param("room")) + ": " +
                   message->text());
    }
    closed = socket.close_status();
  });
  EXPECT_EQ(app.test_websocket({.target = "/rooms/7"}).status(), 401);

  TestWebSocket client = app.test_websocket({.target = "/rooms/7?user=ada"});
  EXPECT_EQ(client.headers().get("X-Seen"), "yes");
  EXPECT_EQ(client.headers().get("Sec-WebSocket-Accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
  client.write("hi");
  EXPECT_EQ(client.read(), Message("ada in 7: hi"));
  client.close(4001, "done");
  EXPECT_EQ(closed, (CloseStatus{4001, "done"}));
  EXPECT_EQ(status_seen, 101);
}

TEST(WebSockets, OnlyTheOwnAndTheListedOriginsMayConnect) {
  App app;
  app.websocket("/", echo_messages, {.origins = {"https://app.test:443/"}});
  app.websocket("/open", echo_messages, {.origins = {"*"}});
  const auto status = [&](const char* origin, const char* target = "/") {
    return app
        .test_websocket({.target = target, .headers = {{"Host", "a.test"}, {"Origin", origin}}})
        .status();
  };
  for (const char* origin : {"http://a.test", "https://A.test", "https://app.test"})
    EXPECT_EQ(status(origin), 101) << origin;
  for (const char* origin : {"null", "", "https://a.test:8443", "https://a.test.b.test",
                             "http://app.test", "a.test", "https://b.test"})
    EXPECT_EQ(status(origin), 403) << origin;
  EXPECT_EQ(status("https://b.test", "/open"), 101);
  EXPECT_THROW(app.websocket("/bad", echo_messages, {.origins = {"app.test"}}),
               std::invalid_argument);
}

TEST(WebSockets, TheHandlersOutcomeChoosesTheCloseCode) {
  EXPECT_EQ(status_after([](Request&, WebSocket&) {}), CloseStatus{1000});
  EXPECT_EQ(status_after([](Request&, WebSocket& socket) { socket.write(socket.read()->text()); }),
            (CloseStatus{1003, "the message must be text"}));
  EXPECT_EQ(status_after([](Request&, WebSocket&) { throw Error(403, "banned"); }),
            (CloseStatus{1008, "banned"}));
  EXPECT_EQ(status_after([](Request&, WebSocket&) { throw std::runtime_error("a secret"); }),
            (CloseStatus{1011, "request r1"}));
  EXPECT_EQ(status_after([](Request&, WebSocket& socket) {
              EXPECT_THROW(socket.close(1006), std::invalid_argument);
              socket.close(4000, std::string(122, 'x') + "é");
              EXPECT_FALSE(socket.write("late"));
              EXPECT_EQ(socket.read(), std::nullopt);
            }),
            (CloseStatus{4000, std::string(122, 'x')}));
}

TEST(WebSockets, TextThatIsNotUtf8IsMended) {
  App app;
  app.websocket("/", [](Request&, WebSocket& socket) { socket.write("a\xFF"); });
  EXPECT_EQ(app.test_websocket({}).read()->text(), "a\uFFFD");
}

TEST(WebSockets, ADrainClosesWith1001AfterLastWords) {
  App app;
  app.websocket("/", [](Request&, WebSocket& socket) {
    try {
      socket.read();
    } catch (const Cancelled&) {
      const Shield shield;
      socket.write("goodbye");
    }
  });
  TestWebSocket client = app.test_websocket({});
  client.drain();
  EXPECT_EQ(client.read(), Message("goodbye"));
  EXPECT_EQ(client.read(), std::nullopt);
  EXPECT_EQ(client.close_status().code, 1001);
}

TEST(WebSockets, AWriteThatIsCancelledWhileTheClientIsBehindLeavesWholeMessages) {
  App app;
  const Message large = Message::binary(std::string(100'000, 'x'));
  Semaphore gave_up(0);
  app.websocket("/", [&](Request&, WebSocket& socket) {
    socket.write(large);
    try {
      const Deadline deadline(std::chrono::milliseconds(10));
      for (;;) socket.write(large);
    } catch (const Cancelled&) {
      gave_up.release();
    }
    socket.write("end");
  });
  TestWebSocket client = app.test_websocket({});
  gave_up.acquire();
  int whole = 0;
  std::optional<Message> message;
  while ((message = client.read()) == large) ++whole;
  EXPECT_THAT(whole, testing::AnyOf(1, 2));
  EXPECT_EQ(message, Message("end"));
}

TEST(WebSockets, AHandlerThatNeverReadsIsCancelledWhenItsClientCloses) {
  App app;
  app.websocket("/", [](Request&, WebSocket&) { sleep_until(never); });
  TestWebSocket client = app.test_websocket({});
  client.close();
  EXPECT_EQ(client.close_status().code, 1000);
}

TEST(WebSockets, ASubscriberThatNeverReadsIsDroppedAndTheOthersGetEverything) {
  App app;
  Broadcast room;
  app.websocket("/",
                [&](Request&, WebSocket& socket) {
                  const auto subscription = room.subscribe(socket);
                  socket.write("joined");
                  socket.read();
                },
                {.max_backlog = 100'000});
  TestWebSocket stuck = app.test_websocket({});
  TestWebSocket reader = app.test_websocket({});
  stuck.read();
  reader.read();
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    const Message message(std::string(20'000, letter));
    room.publish(message);
    ASSERT_EQ(reader.read(), message);
  }
  stuck.close();
  EXPECT_EQ(stuck.close_status().code, 1006);
  EXPECT_EQ(room.size(), 1);
}

TEST(EventStreams, NoTextCanForgeAnEvent) {
  App app;
  app.get("/", [](Request& request, Response& response) {
    EventStream events(request, response,
                       {.heartbeat = Duration::max(), .retry = std::chrono::seconds(2)});
    events.send("a\r\n\nevent: b\r c", {.name = "note", .id = "7"});
    EXPECT_THROW(events.send("a", {.id = "7\ndata: b"}), std::invalid_argument);
  });
  const TestReply reply = app.test({});
  EXPECT_EQ(reply.headers.get("Content-Type"), "text/event-stream");
  EXPECT_EQ(reply.body,
            "retry: 2000\n\nevent: note\nid: 7\ndata: a\ndata: \ndata: event: b\ndata:  c\n\n");
}

TEST(EventStreams, AQuietOneHasAHeartbeatAndEndsCleanlyAtADrain) {
  App app;
  app.get("/", [](Request& request, Response& response) {
    const EventStream events(request, response, {.heartbeat = std::chrono::milliseconds(1)});
    sleep_until(never);
  });
  TestStream stream = app.test_stream({});
  EXPECT_EQ(stream.read(), ":\n\n");
  EXPECT_EQ(stream.read(), ":\n\n");
  stream.drain();
  while (!stream.read().empty()) {
  }
  EXPECT_TRUE(stream.complete());
}

TEST(EventStreams, AnEndlessOneCanBeTestedInATaskAndIsCancelledAtTheEnd) {
  App app;
  app.get("/", [](Request& request, Response& response) {
    EventStream events(request, response);
    for (int count = 0;; ++count) events.send(std::to_string(count));
  });
  run([&] {
    TestStream stream = app.test_stream({});
    EXPECT_EQ(stream.read(), "data: 0\n\n");
    EXPECT_EQ(stream.read(), "data: 1\n\n");
    EXPECT_FALSE(stream.complete());
  });
}

}  // namespace
}  // namespace weft
