// App::test: a codec whose wire is two structs.
#include "weft/server/testing.hpp"

#include "process/plan.hpp"
#include "serving/pipeline.hpp"
#include "test_request.hpp"
#include "weft/scheduler.hpp"

namespace weft {
namespace {

class TestCodec final : private http::Codec {
 public:
  TestReply serve(const TestRequest& request, http::Service& service) {
    unread_ = request.body;
    server::serve_test_request(request, *this, service);
    return std::move(reply_);
  }

 private:
  std::string_view receive(bool /*may_pause*/) override { return std::exchange(unread_, {}); }
  [[nodiscard]] const Headers& trailers() const noexcept override { return no_trailers_; }

  bool send(const http::ReplyHead* head, std::string_view piece) override {
    if (head) {
      reply_.status = head->status;
      reply_.headers = head->headers;
      if (!head->content_type.empty()) reply_.headers.set("Content-Type", head->content_type);
      if (head->length) reply_.headers.set("Content-Length", std::to_string(*head->length));
    }
    reply_.body += piece;
    return true;
  }

  bool send_file(const http::ReplyHead& head, net::FilePart file) override {
    std::string bytes(file.size, '\0');
    return send(&head, file.read_into(bytes));
  }

  void finish(const http::ReplyHead* head, const http::ReplyTail& tail) override {
    send(head, tail.bytes);
    reply_.trailers = tail.trailers;
    reply_.complete = true;
  }

  void finish_instead(const http::ReplyHead& head, std::string_view body) override {
    reply_.complete = send(&head, body);
  }

  void upgrade(const http::ReplyHead& head, http::Takeover /*takeover*/) override {
    finish_instead(head, {});
  }

  void abort() noexcept override {}
  [[nodiscard]] bool client_gone() const noexcept override { return false; }
  void cancel_on_disconnect(bool /*cancel*/) noexcept override {}
  void cancel_handler() noexcept override {}

  const Headers no_trailers_{};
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
  own_task.go([&] { reply = TestCodec().serve(request, pipeline); });
  own_task.wait();
  return reply;
}

}  // namespace weft
