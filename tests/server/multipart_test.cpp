#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "weft/server.hpp"

namespace weft {
namespace {

std::string form_part(const std::string& parameters, const std::string& content) {
  return "--cut\r\nContent-Disposition: form-data; " + parameters + "\r\n\r\n" + content + "\r\n";
}

TestReply post_form(const std::string& parts, Handler handler) {
  App app;
  app.post("/", std::move(handler));
  return app.test({.method = "POST",
                   .headers = {{"Content-Type", "multipart/form-data; boundary=cut"}},
                   .body = parts + "--cut--\r\n"});
}

std::string listed_parts(Request& request, const PartLimits& limits = {}) {
  std::string all;
  while (std::optional<Part> part = request.next_part(limits))
    all += part->name() + '=' + part->body() + ';';
  return all;
}

std::string mixed_form() {
  return form_part("name=tag", "a") + form_part("name=photo; filename=p.jpg", "bytes") +
         form_part("name=title", "tea") + form_part("name=tag", "b");
}

TEST(Multipart, FormReadsFieldsAndLeavesEveryPartToBeRead) {
  const TestReply reply = post_form(mixed_form(), [](Request& request, Response& response) {
    EXPECT_EQ(request.form("title"), "tea");
    EXPECT_THAT(request.form_all("tag"), ::testing::ElementsAre("a", "b"));
    EXPECT_EQ(request.form("photo"), std::nullopt);
    response.text(listed_parts(request));
  });
  EXPECT_EQ(reply.body, "tag=a;photo=bytes;title=tea;tag=b;");
}

TEST(Multipart, FormWorksAmongAndAfterParts) {
  const TestReply reply = post_form(mixed_form(), [](Request& request, Response& response) {
    request.next_part();
    Part photo = request.next_part().value();
    EXPECT_EQ(request.form("title"), "tea");
    response.text(photo.body());
    EXPECT_EQ(listed_parts(request), "title=tea;tag=b;");
    EXPECT_THAT(request.form_all("tag"), ::testing::ElementsAre("a", "b"));
    EXPECT_FALSE(request.next_part());
  });
  EXPECT_EQ(reply.body, "bytes");
}

TEST(Multipart, FormRefusesAFieldThatWasTooLargeToKeep) {
  const TestReply reply =
      post_form(form_part("name=a", std::string(2 << 20, 'x')), [](Request& request, Response&) {
        EXPECT_GT(listed_parts(request).size(), 2U << 20U);
        request.form("a");
      });
  EXPECT_EQ(reply.status, 413);
}

TEST(Multipart, ABodyThatWasReadWholeStillHasItsParts) {
  const TestReply reply =
      post_form(form_part("name=a", "1"), [](Request& request, Response& response) {
        request.body();
        response.text(listed_parts(request));
      });
  EXPECT_EQ(reply.body, "a=1;");
}

TEST(Multipart, APartKeepsItsHeadButNotItsContentOnceTheNextIsAskedFor) {
  const std::string parts =
      form_part("name=f; filename=\"../a/b.png\"\r\nContent-Type: image/png", "1") +
      form_part("name=g; filename=\"\"", "") + form_part("name=h", "");
  const TestReply reply = post_form(parts, [](Request& request, Response&) {
    Part first = request.next_part().value();
    const Part empty_input = request.next_part().value();
    const Part field = request.next_part().value();
    EXPECT_EQ(first.filename(), "b.png");
    EXPECT_EQ(first.sent_filename(), "../a/b.png");
    EXPECT_EQ(first.content_type(), "image/png");
    EXPECT_THROW(first.read(), std::logic_error);
    EXPECT_TRUE(empty_input.is_file());
    EXPECT_FALSE(field.is_file());
    EXPECT_EQ(field.content_type(), "text/plain");
  });
  EXPECT_EQ(reply.status, 200);
}

TEST(Multipart, ReadingTheBodyAmongItsPartsIsAnError) {
  const TestReply reply = post_form(mixed_form(), [](Request& request, Response&) {
    Part first = request.next_part().value();
    request.body();
    EXPECT_THROW(first.read(), std::logic_error);
  });
  EXPECT_EQ(reply.status, 200);
}

TEST(Multipart, LimitsAreTheHandlersToSetAndARefusalIsFinal) {
  const auto status_with = [](const PartLimits& limits) {
    return post_form(mixed_form(),
                     [&](Request& request, Response&) {
                       try {
                         listed_parts(request, limits);
                       } catch (const Error&) {
                         request.next_part();
                       }
                     })
        .status;
  };
  EXPECT_EQ(status_with({.max_parts = 4}), 200);
  EXPECT_EQ(status_with({.max_parts = 3}), 413);
  EXPECT_EQ(status_with({.max_header_size = 50}), 413);
}

}  // namespace
}  // namespace weft
