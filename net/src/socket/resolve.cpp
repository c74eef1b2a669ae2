#include "weft/net/resolve.hpp"

#include <netdb.h>

#include <memory>
#include <stdexcept>

#include "weft/scheduler.hpp"

namespace weft::net {
namespace {

struct Answer {
  std::vector<Endpoint> addresses;
  int error = EAI_AGAIN;
};

Answer look_up(const std::string& host, std::uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  Answer answer{.error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first)};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(first, freeaddrinfo);
  for (const addrinfo* one = first; one; one = one->ai_next) {
    answer.addresses.emplace_back(one->ai_addr, one->ai_addrlen);
  }
  return answer;
}

}  // namespace

std::vector<Endpoint> resolve(const std::string& host, std::uint16_t port) {
  Answer answer = look_up(host, port, AI_NUMERICHOST);
  if (answer.error != 0) {
    const auto answers = std::make_shared<Channel<Answer>>(1);
    go({.name = "dns", .internal = true}, [answers, host, port] {
      try {
        answers->send(blocking([&] { return look_up(host, port, 0); }));
      } catch (...) {
        answers->close();
      }
    });
    answer = answers->receive().value_or(Answer{});
  }
  if (answer.error != 0)
    throw std::runtime_error(host + " has no address: " + gai_strerror(answer.error));
  return answer.addresses;
}

}  // namespace weft::net
