// weft::test_client: a codec whose wire is two channels.
#include "weft/server/rpc_testing.hpp"

#include <atomic>
#include <mutex>

#include "serving/pipeline.hpp"
#include "weft/rpc/call_transport.hpp"
#include "weft/scheduler.hpp"

namespace weft {
namespace {

/// The client's end of one call and the server's, which runs in a task that this owns.
class InProcessCall final : public rpc::CallTransport {
 public:
  /// Without `scheduler`, the handler runs on that of the calling task.
  InProcessCall(App& app, const ClientRequest& request, std::shared_ptr<Scheduler> scheduler)
      : scheduler_(std::move(scheduler)),
        handler_(scheduler_ ? TaskGroup(*scheduler_) : TaskGroup()) {
    head_.method = request.method;
    head_.protocol = "HTTP/2";
    head_.target.text() = request.target;
    head_.target.parse();
    head_.headers = request.headers;
    if (!head_.headers.contains("Host")) head_.headers.add("Host", "localhost");
    head_.has_body = true;
    head_.peer = {"127.0.0.1", 0};
    head_.arrived_at = Clock::now();
    handler_.go([this, &app] { serve(app); });
  }

  ~InProcessCall() override {
    client_gone_ = true;
    if (cancels_) handler_.cancel();
    requests_.close();
    replies_.close();
  }

  bool write(std::string_view piece) override { return offer(requests_, piece); }
  void finish() override { requests_.close(); }

  int status() override {
    head_sent_.receive();
    if (status_ == 0) throw_broken();
    return status_;
  }

  const Headers& headers() override {
    status();
    return headers_;
  }

  std::string_view read() override {
    if (std::optional<std::string> piece = replies_.receive())
      return reply_piece_ = std::move(*piece);
    if (!complete_) throw_broken();
    return std::exchange(read_to_end_, true) ? std::string_view() : tail_;
  }

  [[nodiscard]] const Headers& trailers() const noexcept override {
    return read_to_end_ ? trailers_ : no_fields_;
  }

 private:
  class ServerEnd final : public http::Codec {
   public:
    explicit ServerEnd(InProcessCall& call) noexcept : call_(call) {}

    std::string_view receive(bool /*may_pause*/) override {
      piece_ = call_.requests_.receive().value_or("");
      if (!piece_.empty()) return piece_;
      // The channel also closes when the call is cut short, which is not the end of its messages.
      this_task::throw_if_cancelled();
      if (call_.client_gone_) throw Cancelled();
      return {};
    }
    [[nodiscard]] const Headers& trailers() const noexcept override { return call_.no_fields_; }

    bool send(const http::ReplyHead* head, std::string_view piece) override {
      send_head(head);
      return offer(call_.replies_, piece);
    }
    bool send_file(const http::ReplyHead& head, net::FilePart /*file*/) override {
      return send(&head, {});  // No file is a reply to gRPC, as the client sees from the head.
    }

    void finish(const http::ReplyHead* head, const http::ReplyTail& tail) override {
      send_head(head);
      call_.tail_ = tail.bytes;
      call_.trailers_ = tail.trailers;
      call_.complete_ = true;
    }
    void finish_instead(const http::ReplyHead& head, std::string_view body) override {
      call_.tail_ = body;
      call_.complete_ = true;
      send_head(&head);
      call_.end_reply();
    }
    void abort() noexcept override {}

    [[nodiscard]] bool client_gone() const noexcept override { return call_.client_gone_; }
    void cancel_on_disconnect(bool cancel) noexcept override {
      call_.cancels_ = cancel;
      if (cancel && call_.client_gone_) cancel_handler();
    }
    void cancel_handler() noexcept override { call_.handler_.cancel(); }

   private:
    void send_head(const http::ReplyHead* head) {
      if (!head) return;
      call_.headers_ = head->headers;
      call_.status_ = head->status;
      call_.head_sent_.close();
    }

    InProcessCall& call_;
    std::string piece_;
  };

  // How many messages either side may be ahead of the other.
  static constexpr std::size_t window = 1024;

  static bool offer(Channel<std::string>& channel, std::string_view piece) {
    try {
      if (!piece.empty()) channel.send(std::string(piece));
      return true;
    } catch (const ChannelClosed&) {
      return false;
    }
  }

  void serve(App& app) {
    try {
      server::Pipeline pipeline(
          std::make_shared<server::RouteTable>(app, server::Router::Extras{}, nullptr,
                                               config::Settings{}, app.metrics()),
          app.metrics());
      ServerEnd codec(*this);
      pipeline.serve(head_, codec);
    } catch (...) {
      setup_failure_ = std::current_exception();  // Such as a bad pattern.
    }
    end_reply();
  }

  void end_reply() noexcept {
    requests_.close();
    replies_.close();
    head_sent_.close();
  }

  [[noreturn]] void throw_broken() const {
    if (setup_failure_) std::rethrow_exception(setup_failure_);
    throw CallError(Code::internal, "the reply broke off");
  }

  const std::shared_ptr<Scheduler> scheduler_;
  const Headers no_fields_;
  http::RequestHead head_;
  Channel<std::string> requests_{window};
  Channel<std::string> replies_{window};
  Channel<bool> head_sent_;  // It is only ever closed.
  std::atomic<bool> client_gone_ = false;
  std::atomic<bool> cancels_ = false;

  // The server sets these before it closes `head_sent_`.
  int status_ = 0;
  Headers headers_;
  std::exception_ptr setup_failure_;
  // And these before it closes `replies_`.
  std::string tail_;
  Headers trailers_;
  bool complete_ = false;

  // For the task that reads the reply.
  std::string reply_piece_;
  bool read_to_end_ = false;

  TaskGroup handler_;  // Last, so that the handler ends before the rest does.
};

class InProcessApp final : public rpc::InProcessServer {
 public:
  explicit InProcessApp(App& app) noexcept : app_(app) {}

  std::unique_ptr<rpc::CallTransport> open(const ClientRequest& request) override {
    return std::make_unique<InProcessCall>(app_, request,
                                           this_task::exists() ? nullptr : own_scheduler());
  }

 private:
  std::shared_ptr<Scheduler> own_scheduler() {
    const std::scoped_lock lock(lock_);
    if (!scheduler_) {
      scheduler_ = std::make_shared<Scheduler>(Options{.procs = 2,
                                                       .thread_locals = ThreadLocals::own,
                                                       .survive_task_errors = true,
                                                       .log = log_for_scheduler});
    }
    return scheduler_;
  }

  App& app_;
  std::mutex lock_;
  std::shared_ptr<Scheduler> scheduler_;  // For calls from plain threads.
};

}  // namespace

std::shared_ptr<rpc::InProcessServer> detail::serve_in_process(App& app) {
  return std::make_shared<InProcessApp>(app);
}

}  // namespace weft
