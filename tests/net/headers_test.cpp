#include "weft/http/headers.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/http/fields.hpp"

namespace weft {
namespace {

TEST(Headers, NamesMatchInAnyCaseAndRepeatsKeepTheirOrder) {
  Headers headers{{"Accept", "a"}, {"Other", " b\t"}, {"ACCEPT", "c, D"}};
  EXPECT_THAT(headers.get_all("accept"), ::testing::ElementsAre("a", "c, D"));
  EXPECT_EQ(headers.get("other"), "b");
  EXPECT_TRUE(headers.has_token("Accept", "d"));
  EXPECT_FALSE(headers.has_token("Accept", "b"));
  headers.set("accept", "e");
  EXPECT_THAT(headers.get_all("Accept"), ::testing::ElementsAre("e"));
}

TEST(Headers, RefusedFieldChangesNothing) {
  Headers headers{{"A", "b"}};
  using namespace std::string_view_literals;
  for (const std::string_view value : {"x\r\nB: y"sv, "x\n"sv, "x\0"sv, "\x7f"sv}) {
    EXPECT_THROW(headers.set("A", value), std::invalid_argument);
  }
  for (const char* name : {"", "A B", "A:", "A\r\n"}) {
    EXPECT_THROW(headers.add(name, "x"), std::invalid_argument);
  }
  EXPECT_EQ(headers.size(), 1U);
  EXPECT_EQ(headers.get("A"), "b");
}

TEST(Headers, FieldCanBeAddedFromAViewOfAnother) {
  Headers headers{{"Name", "a value that is too long to be stored in place"}};
  for (int copy = 0; copy < 100; ++copy) headers.add(headers[0].name, headers[0].value);
  EXPECT_EQ(headers[100].name, "Name");
  EXPECT_EQ(headers[100].value, "a value that is too long to be stored in place");
}

TEST(Headers, HopByHopFieldsAreTheStandardOnesAndThoseThatConnectionNames) {
  const Headers from{{"connection", "z-secret, close"}, {"A-Hop", "1"},    {"Keep-Alive", "2"},
                     {"Connection", "a-hop"},           {"Z-SECRET", "3"}, {"Kept", "4"}};
  Headers to;
  http::copy_end_to_end(from, to);
  ASSERT_EQ(to.size(), 1U);
  EXPECT_EQ(to.get("Kept"), "4");
}

}  // namespace
}  // namespace weft
