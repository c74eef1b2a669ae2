#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/json.hpp"
#include "weft/server.hpp"

namespace weft {
namespace {

TestReply served(Handler handler, const TestRequest& request = {}) {
  App app;
  app.any("/*", std::move(handler));
  return app.test(request);
}

struct Order {
  std::string item;
  int count = 0;
};

Order tag_invoke(boost::json::value_to_tag<Order> /*tag*/, const boost::json::value& json) {
  return {value_to<std::string>(json.at("item")), value_to<int>(json.at("count"))};
}

struct Line {
  int count = 0;
  std::optional<std::string> note;
};
BOOST_DESCRIBE_STRUCT(Line, (), (count, note))

struct Basket {
  std::vector<Line> lines;
};
BOOST_DESCRIBE_STRUCT(Basket, (), (lines))

TEST(Handler, JsonMayHaveExtraMembersAndItsErrorsNameTheMember) {
  const auto reply = [](const char* body) {
    const auto read = [](Request& request, Response& response) {
      response.text(read_json<Basket>(request).lines.at(0).note.value_or("none"));
    };
    return served(read, {.body = body}).body;
  };
  EXPECT_EQ(reply(R"({"lines":[{"count":1,"extra":2}]})"), "none");
  EXPECT_EQ(reply(R"({"lines":[{"count":1,"note":"a"}]})"), "a");
  EXPECT_THAT(reply(R"({"lines":[{"count":1},{}]})"),
              ::testing::HasSubstr("$.lines[1].count: it is missing"));
  EXPECT_THAT(reply(R"({"lines":[{"count":1.5}]})"),
              ::testing::HasSubstr("$.lines[0].count: it has the wrong type"));
}

TEST(Handler, UsersBytesStayValidInJsonAndInALocation) {
  const TestReply reply = served([](Request&, Response& response) {
    write_json(response, boost::json::array{"\xFF\xC3\xA9"});
    response.redirect("/\xC3\xA9 a?b=%20\n");
  });
  EXPECT_EQ(reply.body, "[\"\xEF\xBF\xBD\xC3\xA9\"]");
  EXPECT_EQ(reply.headers.get("Location"), "/%C3%A9%20a?b=%20%0A");
}

TEST(Handler, QueryIsDecoded) {
  const auto check = [](Request& request, Response&) {
    EXPECT_EQ(request.query("a b"), "1 +&=");
    EXPECT_EQ(request.query("flag"), "");
    EXPECT_EQ(request.query("none"), std::nullopt);
    EXPECT_THAT(request.query_all("n[]"), ::testing::ElementsAre("1", "2"));
    EXPECT_EQ(request.query<double>("x"), -1.5);
  };
  EXPECT_EQ(served(check, {.target = "/?a+b=1+%2B%26=&flag&n[]=1&n%5B%5D=2&x=-1.5&%=1"}).status,
            200);
}

TEST(Handler, BadNumberOrEscapeIsA400) {
  for (const char* target : {"/?n=", "/?n=1x", "/?n=-1", "/?n=256", "/?n=%1"}) {
    const auto read = [](Request& request, Response&) {
      std::ignore = request.query<std::uint8_t>("n");
    };
    EXPECT_EQ(served(read, {.target = target}).status, 400) << target;
  }
}

TEST(Handler, FormNeedsItsType) {
  const auto name = [](Request& request, Response& response) {
    response.text(request.form("name").value());
  };
  const Headers form{{"Content-Type", "Application/X-WWW-Form-Urlencoded; charset=UTF-8"}};
  EXPECT_EQ(served(name, {.headers = form, .body = "a=1&name=J%C3%B6+B"}).body, "J\xC3\xB6 B");
  EXPECT_EQ(served(name, {.body = "name=x"}).status, 415);
}

TEST(Handler, CookiesAreReadAndSetSafely) {
  const auto copy = [](Request& request, Response& response) {
    response.set_cookie("copy", request.cookie("id").value_or("none"));
  };
  EXPECT_EQ(served(copy, {.headers = {{"Cookie", "xid=1"}, {"Cookie", "a=1; id=\"b=\""}}})
                .headers.get("Set-Cookie"),
            "copy=b=; Path=/; Secure; HttpOnly; SameSite=Lax");
  const auto forge = [](Request&, Response& response) {
    response.set_cookie("a", "b; Domain=evil");
  };
  EXPECT_EQ(served(forge).status, 500);
}

TEST(Handler, BadJsonOfAnyKindIsA400) {
  const auto order = [](Request& request, Response& response) {
    const auto [item, count] = read_json<Order>(request);
    write_json(response, {{item, count}});
  };
  EXPECT_EQ(served(order, {.body = "\xEF\xBB\xBF{\"item\":\"t\\\"ea\",\"count\":2}"}).body,
            R"({"t\"ea":2})");
  for (const std::string& body :
       {std::string(), std::string("{"), std::string(R"({"item":"a"})"),
        std::string(R"({"item":1,"count":1})"), std::string(100'000, '[')}) {
    const TestReply reply = served(order, {.body = body});
    EXPECT_EQ(reply.status, 400) << body.substr(0, 30);
    EXPECT_THAT(reply.body, ::testing::Not(::testing::HasSubstr("boost")));
  }
}

TEST(Handler, ErrorBecomesTheReplyButA500HidesItsText) {
  const auto fails_with = [](const auto& error) {
    return served([error](Request&, Response& response) {
      response.header("Vary", "Origin").header("ETag", "x").html("half");
      throw error;  // NOLINT(misc-throw-by-value-catch-by-reference): each kind in turn.
    });
  };
  const TestReply conflict = fails_with(Error(409, "taken"));
  EXPECT_EQ(conflict.status, 409);
  EXPECT_EQ(conflict.body, "taken\n");
  EXPECT_EQ(conflict.headers.get("Content-Type"), "text/plain; charset=utf-8");
  EXPECT_TRUE(conflict.headers.contains("Vary"));
  EXPECT_FALSE(conflict.headers.contains("ETag"));
  for (const TestReply& reply : {fails_with(Error(500, "secret")), fails_with(Error(200, "secret")),
                                 fails_with(std::runtime_error("secret")), fails_with(7)}) {
    EXPECT_EQ(reply.status, 500);
    EXPECT_EQ(reply.body, "Internal Server Error\n");
  }
}

TEST(Handler, MiddlewarePassesATypedValueOrRefuses) {
  struct User {
    std::string name;
  };
  App app;
  const auto greet = [](Request& request, Response& response) {
    response.text(request.get<User>().name);
  };
  app.get("/unguarded", greet);
  app.group("/api")
      .use([](Request& request, Response&, Next next) {
        if (!request.header("Authorization")) throw Error(401);
        request.set(User{"ada"});
        next();
      })
      .get("/me", greet);
  EXPECT_EQ(app.test({.target = "/api/me", .headers = {{"Authorization", "x"}}}).body, "ada");
  EXPECT_EQ(app.test({.target = "/api/me"}).body, "Unauthorized\n");
  EXPECT_EQ(app.test({.target = "/unguarded"}).status, 500);
}

TEST(Handler, StreamThatBreaksOffIsNotComplete) {
  const TestReply reply = served([](Request&, Response& response) {
    response.write("a");
    throw Error(400);
  });
  EXPECT_EQ(reply.status, 200);
  EXPECT_EQ(reply.body, "a");
  EXPECT_FALSE(reply.complete);
}

TEST(Handler, RouteOptionsApply) {
  App app;
  app.post("/", [](Request&, Response&) { EXPECT_EQ(this_task::priority(), Priority::high); })
      .max_body_size(2)
      .priority(Priority::high);
  EXPECT_EQ(app.test({.method = "POST", .body = "ab"}).status, 200);
  EXPECT_EQ(app.test({.method = "POST", .body = "abc"}).status, 413);
}

TEST(Handler, RequestIdIsTheClientsOnlyIfItIsPlain) {
  const auto id = [](Request& request, Response& response) { response.text(request.id()); };
  EXPECT_EQ(served(id, {.headers = {{"X-Request-Id", "a-1"}}}).body, "a-1");
  const std::string made = served(id, {.headers = {{"X-Request-Id", "a] b"}}}).body;
  EXPECT_THAT(made, ::testing::MatchesRegex("[0-9a-f]{16}"));
  EXPECT_NE(served(id).body, made);
}

}  // namespace
}  // namespace weft
