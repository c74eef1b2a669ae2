#include "client/http1_request.hpp"

#include <atomic>
#include <system_error>
#include <utility>

#include "client/reply_framing.hpp"
#include "http/http1/reader.hpp"
#include "http/http1/writer.hpp"
#include "socket/pool.hpp"
#include "weft/http/rejection.hpp"
#include "weft/http/syntax.hpp"

namespace weft::http1 {
namespace {

/// What a connection needs only during a request.
struct Buffers {
  Headers headers;
  Headers trailers;
  Reader reader{{nullptr, headers, trailers}};
  Writer writer;
};

auto& buffer_pool() { return net::Pool<Buffers, 256>::instance(); }

class OutgoingRequest final : public client::Transport {
 public:
  OutgoingRequest(client::Http1Connection connection, bool reused, client::Connections& home)
      : connection_(std::move(connection)), reused_(reused), home_(home) {
    reader_.attach(socket_, client::max_reply_head);
    next_head();
  }

  ~OutgoingRequest() override {
    if (reusable_) reader_.skip_arrived_body(0);
    if (reusable_ && sent_all_ && !writer_.broken() && reader_.body_ended() &&
        !reader_.has_input() && !reader_.parser().was_irregular() && !interrupted_) {
      home_.give_back(std::move(connection_), kept_for_);
    } else if (!read_all_) {
      socket_.reset_on_close();  // To a server, a FIN alone does not mean that the caller has gone.
    }
    reader_.detach();
    writer_.detach();
    http::RawFields::recycle(buffers_->headers);
    http::RawFields::recycle(buffers_->trailers);
    buffer_pool().give(std::move(buffers_));
  }

  void start(const client::OutgoingHead& head, std::string_view body, bool whole) override {
    writer_.attach(socket_, head.stall_timeout);
    asked_for_head_ = head.method == "HEAD";
    asked_to_switch_ = head.headers.contains("Upgrade");
    chunked_ = !head.length;
    http::ByteBuffer& out = writer_.held();
    out.append(head.method, " ", head.target, " HTTP/1.1\r\nHost: ", head.host, "\r\n");
    for (const auto [name, value] : head.headers) {
      if (!is_framing_field(name)) out.append(name, ": ", value, "\r\n");
    }
    if (asked_to_switch_) out.append("Connection: Upgrade\r\n");
    if (chunked_) {
      out.append("Transfer-Encoding: chunked\r\n");
    } else if (*head.length > 0 || (head.method != "GET" && !asked_for_head_)) {
      out.append("Content-Length: ");
      out.append_number(*head.length);
      out.append("\r\n");
    }
    out.append("\r\n");
    if (whole) whole_size_ = out.size() + body.size();
    writer_.add_bytes(body);
    writer_.flush();
    writer_.shrink();
    sent_all_ = whole;
  }

  bool write(std::string_view piece) override {
    chunked_ && !switched_ ? writer_.add_chunk(piece) : writer_.add_bytes(piece);
    writer_.flush();
    writer_.shrink();
    // The server has had its time, so the task that waits for the head need not wait as long again.
    if (writer_.stalled() && !has_head_ && !stalled_.exchange(true))
      shutdown(socket_.descriptor(), SHUT_RD);
    return !writer_.broken();
  }

  void finish(const Headers& request_trailers) override {
    if (switched_) return socket_.shutdown_write();
    if (chunked_) writer_.add_last_chunk(request_trailers);
    writer_.flush();
    sent_all_ = true;
  }

  void interrupt() noexcept override {
    interrupted_ = true;
    shutdown(socket_.descriptor(), SHUT_RDWR);
  }

  bool await_reply(TimePoint timeout) override {
    try {
      if (status_ != 0) next_head();
      while (!reader_.parse_head()) {
        const Reader::Fill result = reader_.fill(timeout);
        if (result == Reader::Fill::nothing_yet) return false;
        if (result == Reader::Fill::closed) fail_for_close();
        heard_ = true;
      }
      status_ = reader_.parser().state().status_code;
      if (status_ >= 100 && status_ < 200 && status_ != 101) return true;
      has_head_ = true;
      learn_framing();
      head_charge_.resize(http::RawFields::memory(headers()));
    } catch (const http::Rejection& rejection) {
      fail(std::string("its reply is not valid HTTP: ") + rejection.what());
    } catch (const std::system_error& error) {
      fail_as_broken(error.what());
    }
    return true;
  }

  std::optional<std::string_view> read(Duration patience) override {
    try {
      const std::string_view piece = reader_.read_body(patience);
      if (piece.empty() && ends_with_close_ && (stalled_ || socket_.was_cut()))
        fail_as_broken("its reply was cut short");
      read_all_ = reader_.body_ended();
      return piece;
    } catch (const http::Rejection& rejection) {
      if (rejection.reason() == http::Rejection::Reason::timeout) return std::nullopt;
      fail_as_broken(rejection.what());
    } catch (const std::system_error& error) {
      fail_as_broken(error.what());
    }
  }

  [[nodiscard]] int status() const noexcept override { return status_; }
  [[nodiscard]] const Headers& headers() const noexcept override { return buffers_->headers; }
  [[nodiscard]] const Headers& trailers() const noexcept override { return buffers_->trailers; }

 private:
  void next_head() noexcept {
    status_ = 0;
    buffers_->headers.clear();
    buffers_->trailers.clear();
    reader_.next_message();
  }

  void learn_framing() {
    const llhttp_t& parsed = reader_.parser().state();
    if (status_ < 100 || status_ > 599 || (status_ == 101 && !asked_to_switch_)) {
      fail("its reply has the status " + std::to_string(status_));
    }
    const client::ReplyFraming framing = client::framing_of(buffers_->headers);
    if (framing.problem) fail(framing.problem);
    switched_ = status_ == 101;
    reusable_ = parsed.http_minor == 1 && !framing.closes;
    kept_for_ = framing.kept_for;
    if (!switched_ && (asked_for_head_ || status_ == 204 || status_ == 304)) return;
    if (!switched_ && framing.chunked) return reader_.expect_chunks();
    if (!switched_ && framing.length) return reader_.expect_bytes(*framing.length);
    reusable_ = false;
    ends_with_close_ = !switched_;
    reader_.expect_close();
  }

  [[noreturn]] void fail(const std::string& cause) {
    reusable_ = false;
    throw CallError(502, home_.describe() + ": " + cause);
  }

  // A FIN acknowledges all that had arrived, so one that acknowledges nothing was sent before that.
  [[noreturn]] void fail_for_close() {
    if (stalled_)
      throw CallError(504, home_.describe() + " did not read for longer than the timeout");
    const bool crossed = reused_ && !heard_ && whole_size_ && home_.is_tcp() &&
                         std::cmp_greater_equal(socket_.unacknowledged_bytes(), *whole_size_);
    fail_as_broken("it closed the connection without a reply", crossed);
  }

  [[noreturn]] void fail_as_broken(const std::string& cause, bool unprocessed = false) {
    using Kind = client::Broken::Kind;
    reusable_ = false;
    const bool maybe_refused = socket_.tls() && !reused_ && !heard_;  // TLS 1.3 tells only now.
    throw client::Broken(unprocessed ? Kind::unprocessed
                         : reused_   ? Kind::stale
                                     : Kind::reset,
                         home_.describe() + ": " + cause +
                             (maybe_refused ? "; it may want a client certificate" : ""));
  }

  client::Http1Connection connection_;
  net::Socket& socket_ = connection_.socket;
  const bool reused_;
  client::Connections& home_;
  std::unique_ptr<Buffers> buffers_ = buffer_pool().take();
  Reader& reader_ = buffers_->reader;
  Writer& writer_ = buffers_->writer;
  net::Charge head_charge_;
  bool asked_for_head_ = false;
  bool asked_to_switch_ = false;
  bool chunked_ = false;
  bool sent_all_ = false;
  std::atomic<bool> switched_{false};
  std::atomic<bool> has_head_{false};
  std::atomic<bool> stalled_{false};
  int status_ = 0;
  bool heard_ = false;
  bool reusable_ = false;
  bool read_all_ = false;
  bool ends_with_close_ = false;
  bool interrupted_ = false;
  std::optional<std::size_t> whole_size_;
  std::optional<Duration> kept_for_;
};

}  // namespace

std::unique_ptr<client::Transport> begin_request(client::Http1Connection connection, bool reused,
                                                 client::Connections& home) {
  return std::make_unique<OutgoingRequest>(std::move(connection), reused, home);
}

}  // namespace weft::http1
