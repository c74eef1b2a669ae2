#pragma once

#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/http/body_reader.hpp"
#include "weft/http/body_writer.hpp"
#include "weft/http/protocol.hpp"
#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/http/service.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::http {

/// Where a request comes from, behind any trusted proxies.
struct ClientAddress {
  net::Endpoint address;
  /// False if a trusted proxy gave something other than an address. `address` is then that proxy's.
  bool is_known = true;
};

class ClientFinder {
 public:
  [[nodiscard]] virtual ClientAddress client_of(const RequestHead& head) const = 0;

 protected:
  ~ClientFinder() = default;
};

/// Which route serves a request, and on what terms.
struct RouteMatch {
  std::string_view label;
  std::vector<std::pair<std::string_view, std::string_view>> params;
  const Protocol* protocol = &Protocol::plain();
  std::size_t max_message_size = 0;
  const ClientFinder* client_finder = nullptr;
  /// Whether the deadline is one that the caller has chosen.
  bool deadline_is_callers = false;
  bool is_logged = false;
  /// The program's hook for the body of an error, if it has one.
  const std::function<void(Request&, Response&, const Error&)>* on_error = nullptr;
};

/// Where a proxy has sent a request, for the access log.
struct UpstreamVisit {
  std::string address;  ///< The last that was tried, if any.
  Duration duration{};
};

/// All that the server keeps for one request. The pipeline owns it, and a handler sees only its
/// `request` and `response`.
class RequestContext {
 public:
  struct Recycle {
    void operator()(RequestContext* context) const noexcept;
  };
  using Handle = std::unique_ptr<RequestContext, Recycle>;

  /// From a pool, so that a request allocates nothing. The arguments must outlive the handle.
  static Handle begin(RequestHead& head, Codec& codec, Service& service);
  static RequestContext& of(const Request& request) noexcept { return request.context_; }

  RequestContext();
  RequestContext(const RequestContext&) = delete;
  RequestContext& operator=(const RequestContext&) = delete;

  [[nodiscard]] RequestHead& head() const noexcept { return *head_; }
  [[nodiscard]] Codec& codec() const noexcept { return *codec_; }
  /// Call it once the route is known, before any body is read or written.
  void charge_to(net::MemoryBudget& memory, net::RouteShare& share) noexcept {
    if (account_.is_for(memory, share)) return;
    account_ = net::Charge(memory, &share);
    reader.charge_to(account_);
    writer.charge_to(account_);
  }
  /// For another buffer of this request's.
  [[nodiscard]] net::Charge new_charge() const noexcept { return account_.another(); }
  [[nodiscard]] Drain& drain() const noexcept { return service_->drain(); }
  /// Differs for each request.
  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }

  [[nodiscard]] ClientAddress client() const { return route.client_finder->client_of(*head_); }

  /// The request's fields as middleware has left them. The head keeps those that the client sent.
  [[nodiscard]] const Headers& headers() const noexcept {
    return edited_headers_.empty() ? head_->headers : edited_headers_.front().all;
  }
  /// Whether middleware has set that field, so that it is not the client's word.
  [[nodiscard]] bool is_own_header(std::string_view name) const noexcept {
    return std::ranges::any_of(edited_headers_,
                               [name](const Edit& edit) { return edit.own->contains(name); });
  }
  /// Views into the fields that they replace stay good.
  void replace_headers(Headers all, std::shared_ptr<const Headers> own) {
    edited_headers_.push_front({std::move(all), std::move(own)});
  }

  /// For a handler. Throws `Cancelled` once another task has replied in its place.
  BodyReader& live_reader() {
    if (preemption.happened()) throw Cancelled(Cancelled::Reason::deadline);
    return reader;
  }
  /// For a call that sends a stream of messages. Throws a `Rejection` if there is no room for it.
  void expect_stream() {
    reader.remove_limits();
    place.become_stream();
  }
  void finish_reply(bool may_follow_a_cut = false) {
    writer.finish(may_follow_a_cut, reader.failed());
  }

  RouteMatch route;
  Request request{*this};
  Response response{writer};
  UpstreamVisit upstream;
  Place place;
  Preemption preemption;
  std::optional<Drain::Watch> drain_watch;
  BodyReader reader;
  BodyWriter writer{response, place, preemption};

 private:
  struct Edit {
    Headers all;
    std::shared_ptr<const Headers> own;  // Those of `all` that the middleware has set.
  };

  void end() noexcept;

  RequestHead* head_ = nullptr;
  Codec* codec_ = nullptr;
  Service* service_ = nullptr;
  net::Charge account_;  // It holds nothing.
  std::uint64_t number_;
  std::forward_list<Edit> edited_headers_;  // Newest first.
};

}  // namespace weft::http
