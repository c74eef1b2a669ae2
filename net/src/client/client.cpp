#include "weft/client.hpp"

#include "client/call_state.hpp"

namespace weft {

Call::Call(std::unique_ptr<client::CallState> state) noexcept : state_(std::move(state)) {}
Call::Call(Call&& other) noexcept = default;
Call& Call::operator=(Call&& other) noexcept = default;
Call::~Call() = default;

bool Call::write(std::string_view piece) { return state_->write(piece); }
void Call::finish(const Headers& trailers) { state_->finish(trailers); }
int Call::status() { return state_->await_reply().status(); }
const Headers& Call::headers() { return state_->await_reply().headers(); }
std::string_view Call::read() { return state_->read(); }
const Headers& Call::trailers() const noexcept { return state_->transport().trailers(); }

void Call::allow_pauses() noexcept { state_->allow_pauses(); }

std::string Call::body() {
  std::string whole;
  append_body(whole);
  return whole;
}

void Call::append_body(std::string& to) {
  const std::size_t limit = state_->options().max_body_size;
  for (std::string_view piece; !(piece = read()).empty(); to += piece) {
    if (to.size() + piece.size() > limit) {
      throw CallError(
          502, "the reply is larger than the client's max_body_size of " + std::to_string(limit));
    }
  }
}

Client::Client(std::string_view endpoint, ClientOptions options)
    : Client(std::vector{std::string(endpoint)}, std::move(options)) {}

Client::Client(const std::vector<std::string>& endpoints, ClientOptions options)
    : cluster_(std::make_shared<client::Cluster>(endpoints, std::move(options))) {}

const ClientOptions& Client::options() const noexcept { return cluster_->options(); }

Reply Client::fetch(const ClientRequest& request) const {
  Call call = send(request);
  return {call.status(), call.headers(), call.body()};
}

Call Client::send(ClientRequest request) const {
  auto state = std::make_unique<client::CallState>(cluster_, request, true);
  state->send(request.body);
  return Call(std::move(state));
}

Call Client::open(ClientRequest request) const {
  auto state = std::make_unique<client::CallState>(cluster_, request, false);
  state->start({});
  return Call(std::move(state));
}

}  // namespace weft
