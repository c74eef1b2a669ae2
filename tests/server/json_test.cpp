#include "weft/json.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <set>
#include <unordered_map>

#include "weft/server.hpp"

namespace weft::json_test {
namespace {

using boost::json::value;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// The reply of a handler that reads a `T` and writes it back, after its status if that is not 200.
template <class T>
std::string echo(std::string body) {
  App app;
  app.any("/*", [](Request& request, Response& response) {
    write_json(response, read_json<T>(request));
  });
  const TestReply reply = app.test({.body = std::move(body)});
  return reply.status == 200 ? reply.body : std::to_string(reply.status) + ' ' + reply.body;
}

template <class T>
std::string written(const T& data) {
  App app;
  app.any("/*", [&](Request&, Response& response) { write_json(response, data); });
  return app.test({}).body;
}

template <class T>
T parsed(std::string_view text) {
  std::optional<T> result;
  detail::json::read_text(text, detail::json::decode_into(result));
  return std::move(*result);
}

struct Item {
  int count = 0;
  std::optional<std::string> note;
  bool operator<(const Item& other) const { return count < other.count; }
};
BOOST_DESCRIBE_STRUCT(Item, (), (count, note))

enum class Size { small, large };
BOOST_DESCRIBE_ENUM(Size, small, large)

struct SizedItem : Item {
  Size size = Size::small;
  value more;
};
BOOST_DESCRIBE_STRUCT(SizedItem, (Item), (size, more))

struct Empty {};
BOOST_DESCRIBE_STRUCT(Empty, (), ())

template <class T, class Bits>
void expect_round_trips() {
  std::mt19937_64 random(10);
  std::vector<T> numbers{T(-0.0), std::numeric_limits<T>::max(),
                         std::numeric_limits<T>::denorm_min()};
  while (numbers.size() < 30'000) {
    const auto any = std::bit_cast<T>(static_cast<Bits>(random()));
    if (std::isfinite(any)) numbers.push_back(any);
    numbers.push_back(std::uniform_real_distribution<T>(-180, 180)(random));
    numbers.push_back(static_cast<T>(random() >> random() % 64) / 100);
  }
  const std::string text = written(numbers);
  const auto typed = parsed<std::vector<T>>(text);
  const auto untyped = parsed<std::vector<double>>(written(parsed<value>(text)));
  const auto doubles = parsed<std::vector<double>>(text);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    ASSERT_EQ(std::bit_cast<Bits>(typed.at(index)), std::bit_cast<Bits>(numbers[index]));
    ASSERT_EQ(std::bit_cast<std::uint64_t>(untyped.at(index)),
              std::bit_cast<std::uint64_t>(doubles.at(index)));
  }
}

TEST(Json, EveryDoubleComesBackExactly) { expect_round_trips<double, std::uint64_t>(); }
TEST(Json, EveryFloatComesBackExactly) { expect_round_trips<float, std::uint32_t>(); }

TEST(Json, NumbersAreWrittenAsPeopleWriteThem) {
  EXPECT_EQ(written(std::vector<double>{19.99, 100, 100000, 0.05, -0.0, 1e21, NAN, -INFINITY}),
            "[19.99,100,100000,0.05,-0.0,1e+21,null,null]");
  EXPECT_EQ(written(19.99F), "19.99");
  EXPECT_EQ(written(value{{"a", 19.99}, {"b", NAN}}), R"({"a":19.99,"b":null})");
  const std::string edges = "[-9223372036854775808,18446744073709551615,-90.37720369576257]";
  EXPECT_EQ(echo<value>(edges), edges);
  EXPECT_EQ((echo<std::tuple<std::int64_t, std::uint64_t, double>>(edges)), edges);
}

TEST(Json, AFloatIsRoundedOnce) {
  // Just above halfway between two floats. As a double it is halfway, and would then round down.
  EXPECT_EQ(parsed<float>("1.00000005960464477539062501"), std::nextafter(1.0F, 2.0F));
}

TEST(Json, ANumberMustFitItsType) {
  EXPECT_EQ(echo<std::vector<std::int64_t>>("[1.0,1e2,-0,120E-1,9007199254740993.0,0e99]"),
            "[1,100,0,12,9007199254740993,0]");
  EXPECT_EQ(echo<std::vector<double>>("[1e-999,-1e-99999999999,100000000000000000000]"),
            "[0,-0.0,100000000000000000000]");
  for (const std::string& reply :
       {echo<float>("1e300"), echo<double>("1e999"), echo<value>("-1e999"), echo<int>("1.5"),
        echo<int>("2147483648"), echo<std::uint8_t>("256"), echo<unsigned>("-1"),
        echo<std::uint64_t>("18446744073709551616"), echo<int>("1e99999999999"),
        echo<std::int64_t>("-9223372036854775809")})
    EXPECT_THAT(reply, HasSubstr("out of range"));
}

TEST(Json, StringsAndKeysAreAlwaysValid) {
  EXPECT_EQ(written(std::map<std::string, std::string>{{"a\"\x01\xC3", "12345678\\\n\xE2\x82z"}}),
            "{\"a\\\"\\u0001\xEF\xBF\xBD\":\"12345678\\\\\\n\xEF\xBF\xBDz\"}");
  EXPECT_EQ(echo<Item>(R"({"\u0063ount":1,"note":"\ud83d\ude00\/\u0000"})"),
            "{\"count\":1,\"note\":\"\xF0\x9F\x98\x80/\\u0000\"}");
}

TEST(Json, TheWholeTextIsCheckedEvenWhereItIsSkipped) {
  for (const std::string bad :
       {"",        "tru",    "nulls",      "falsey",      "01",          "1.",
        "-",       "+1",     "1e",         "1 2",         "1\"a\"",      "[1,]",
        "[1}",     "[",      "{\"a\"}",    "{1:2}",       "NaN",         "\"a\":1",
        "\"\\x\"", "\"\t\"", "\"\xFF\"",   "\"a",         "{\"\\q\":1}", "1]",
        "1],[2",   "{}}",    "{\"a\":1,}", "\"\\ud800\"", "\"\\udc00\"", "1,2",
        "]["}) {
    for (const std::string& reply : {echo<value>(bad), echo<Empty>("{\"extra\":" + bad + '}'),
                                     echo<std::vector<Item>>("[7,{\"a\":" + bad + "}]")})
      EXPECT_THAT(reply, StartsWith("400 the body is not valid JSON")) << bad;
  }
  EXPECT_EQ(echo<Empty>("\xEF\xBB\xBF { \"a\" : [ 1e999 , true , null ] }\r\n"), "{}");
  EXPECT_THAT(echo<Empty>("\xFF\xFE{"), HasSubstr("UTF-16"));
}

TEST(Json, NestingEndsAt100) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(echo<value>(nested(100)), nested(100));
  EXPECT_THAT(echo<value>(nested(101)), StartsWith("400"));
  EXPECT_EQ(echo<Empty>("{\"a\":" + nested(99) + '}'), "{}");
  EXPECT_THAT(echo<Empty>("{\"a\":" + nested(100) + '}'), StartsWith("400"));
}

template <class T>
void expect_member_rules(const std::string& before, const std::string& after, const char* place) {
  EXPECT_EQ(echo<T>(before + R"({"extra":[{}],"count":1})" + after),
            before + R"({"count":1,"note":null})" + after);
  EXPECT_THAT(echo<T>(before + "{}" + after),
              HasSubstr(std::string(place) + ".count: it is missing"));
}

TEST(Json, MembersFollowTheSameRulesInAnyContainer) {
  expect_member_rules<std::map<std::string, Item>>(R"({"a":)", "}", "$.a");
  expect_member_rules<std::unordered_map<std::string, Item>>(R"({"a b":)", "}", R"($["a b"])");
  expect_member_rules<std::map<int, Item>>("[[7,", "]]", "$[0][1]");
  expect_member_rules<std::set<Item>>("[", "]", "$[0]");
  expect_member_rules<std::list<std::deque<Item>>>("[[],[", "]]", "$[1][0]");
  expect_member_rules<std::array<std::optional<Item>, 2>>("[null,", "]", "$[1]");
  expect_member_rules<std::tuple<std::vector<bool>, Item>>("[[true,false],", "]", "$[1]");
  EXPECT_THAT((echo<std::array<int, 2>>("[1]")), HasSubstr("$: its length must be 2"));
  EXPECT_THAT((echo<std::pair<int, int>>("[1,2,3]")), HasSubstr("$: its length must be 2"));
}

TEST(Json, InheritedMembersEnumsAndUntypedMembers) {
  const std::string text = R"({"count":1,"note":"a","size":"large","more":{"b":[0.1,null]}})";
  EXPECT_EQ(echo<SizedItem>(text), text);
  EXPECT_THAT(echo<SizedItem>(R"({"count":1,"size":"huge","more":1})"), HasSubstr("$.size: "));
  EXPECT_EQ(written(static_cast<Size>(7)), "7");
  EXPECT_EQ((echo<std::pair<boost::json::object, boost::json::array>>(R"([{"a":1},[2]])")),
            R"([{"a":1},[2]])");
}

TEST(Json, TheLastOfARepeatedMemberCounts) {
  EXPECT_EQ(echo<Item>(R"({"count":"x","note":"a","count":2,"note":null})"),
            R"({"count":2,"note":null})");
  EXPECT_THAT(echo<Item>(R"({"count":2,"count":"x"})"), HasSubstr("$.count: "));
  using Lists = std::map<std::string, std::vector<int>>;
  EXPECT_EQ(echo<Lists>(R"({"a":[1],"a":[2]})"), R"({"a":[2]})");
  EXPECT_EQ(echo<value>(R"({"a":[1],"a":[2]})"), R"({"a":[2]})");
}

TEST(Json, AVariantPrefersTheStructWithExactlyItsMembers) {
  using Any = std::variant<std::monostate, int, std::string, Empty, Item, std::vector<Item>>;
  EXPECT_EQ(
      echo<std::vector<Any>>(R"([null,1,"\n",{"count":1,"note":"\t"},{"a":1},[{"count":2}]])"),
      R"([null,1,"\n",{"count":1,"note":"\t"},{},[{"count":2,"note":null}]])");
  EXPECT_THAT(echo<std::vector<Any>>("[1,1.5]"), HasSubstr("$[1]: it has none of the allowed"));
}

struct Named;
struct Numbered;
using Node = std::variant<Named, Numbered>;
struct Named {
  std::vector<Node> children;
  std::string id;
};
BOOST_DESCRIBE_STRUCT(Named, (), (children, id))
struct Numbered {
  std::vector<Node> children;
  int id = 0;
};
BOOST_DESCRIBE_STRUCT(Numbered, (), (children, id))

TEST(Json, VariantsWithinVariantsAreNotTriedInEveryCombination) {
  std::string text;
  for (int level = 0; level < 50; ++level)
    text.insert(0, R"({"children":[)").append(R"(],"id":1})");
  EXPECT_EQ(echo<Node>(text), text);
  EXPECT_THAT(echo<Node>(text.replace(text.find('1'), 1, "null")), StartsWith("400"));
}

struct Cents {
  explicit Cents(int value) : amount(value) {}
  int amount;
};

Cents tag_invoke(boost::json::value_to_tag<Cents> /*tag*/, const value& json) {
  if (json == "free") throw Error(422, "nothing is free");
  return Cents(value_to<int>(json.at("cents")));
}

void tag_invoke(boost::json::value_from_tag /*tag*/, value& json, const Cents& cents) {
  json = {{"cents", cents.amount}};
}

struct Cash {};
struct Card {};
using Tagged = std::variant<Cash, Card>;

boost::json::result<Tagged> tag_invoke(boost::json::try_value_to_tag<Tagged> /*tag*/,
                                       const value& json) {
  return json == 0 ? Tagged(Cash()) : Tagged(Card());
}

void tag_invoke(boost::json::value_from_tag /*tag*/, value& json, const Tagged& tagged) {
  json = tagged.index();
}

TEST(Json, AUsersConversionsApplyAtAnyDepth) {
  using Prices = std::map<std::string, std::vector<std::optional<Cents>>>;
  EXPECT_EQ(echo<Prices>(R"({"a":[null,{"cents":5}]})"), R"({"a":[null,{"cents":5}]})");
  EXPECT_THAT(echo<Prices>(R"({"a":[null,{}]})"), HasSubstr("$.a[1]: "));
  EXPECT_THAT(echo<Prices>(R"({"a":["free"]})"), StartsWith("422"));
  EXPECT_EQ((echo<std::variant<Cents, std::string>>(R"("free")")), R"("free")");
  EXPECT_EQ(echo<std::vector<Tagged>>("[0,1]"), "[0,1]");
}

}  // namespace
}  // namespace weft::json_test
