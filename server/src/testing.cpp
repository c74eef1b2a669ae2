// App::test: a protocol whose wire is two structs.
#include "weft/server/testing.hpp"

#include "process/plan.hpp"
#include "serving/pipeline.hpp"
#include "weft/scheduler.hpp"

namespace weft {
namespace {

class TestExchange final : public http::Exchange {
 public:
  explicit TestExchange(const TestRequest& given) : unread_(given.body) {
    head.method = given.method;
    head.protocol = "HTTP/1.1";
    head.target.text() = given.target;
    head.headers = given.headers;
    if (!head.headers.contains("Host")) head.headers.add("Host", "localhost");
    head.has_body = !unread_.empty();
    if (head.has_body) head.content_length = unread_.size();
    peer = {"127.0.0.1", 0};
    arrived_at = Clock::now();
  }

  TestReply serve_with(http::Service& service) {
    try {
      head.target.parse();
      service.serve(*this);
    } catch (const http::Rejection& rejection) {
      reply_with_error(rejection.status(), rejection.what());
      finish();
    }
    drop_user_values();
    return std::move(reply_);
  }

 private:
  std::string_view receive() override { return std::exchange(unread_, {}); }

  bool send(const ReplyPart& part) override {
    if (part.first) {
      reply_.status = response.status();
      reply_.headers = response.headers();
      if (const std::string_view type = response.content_type(); !type.empty()) {
        reply_.headers.set("Content-Type", type);
      }
      if (reply_length()) reply_.headers.set("Content-Length", std::to_string(*reply_length()));
    }
    reply_.body += part.bytes;
    reply_.trailers = response.trailers();
    reply_.complete = part.last;
    return true;
  }

  void send_instead(const Response& substitute) override {
    reply_ = {.status = substitute.status(),
              .headers = substitute.headers(),
              .body = substitute.body(),
              .complete = true};
    if (const std::string_view type = substitute.content_type(); !type.empty()) {
      reply_.headers.set("Content-Type", type);
    }
  }

  void abort() noexcept override {}
  [[nodiscard]] bool client_gone() const noexcept override { return false; }
  void cancel_task_on_disconnect(bool /*cancel*/) noexcept override {}

  std::string_view unread_;
  TestReply reply_;
};

}  // namespace

TestReply App::test(const TestRequest& request) {
  if (!this_task::exists()) {
    return run({.procs = 2,
                .thread_locals = plan_->options.thread_locals,
                .survive_task_errors = true,
                .log = log_for_scheduler},
               [&] { return test(request); });
  }
  server::Pipeline pipeline(
      std::make_shared<server::RouteTable>(*this, server::Router::Extras{}, nullptr,
                                           config::Settings{}, plan_->metrics),
      plan_->metrics);
  TestReply reply;
  TaskGroup own_task;  // With fresh TaskLocals, and leaving the caller's alone.
  own_task.go([&] { reply = TestExchange(request).serve_with(pipeline); });
  own_task.wait();
  return reply;
}

}  // namespace weft
