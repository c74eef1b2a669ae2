#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <cstring>

#include "weft/net/endpoint.hpp"

namespace weft::net {

inline boost::asio::ip::tcp::endpoint to_asio(const Endpoint& endpoint) noexcept {
  boost::asio::ip::tcp::endpoint converted;
  std::memcpy(converted.data(), endpoint.data(), endpoint.size());
  return converted;
}

inline Endpoint from_asio(const boost::asio::ip::tcp::endpoint& endpoint) noexcept {
  return {endpoint.data(), endpoint.size()};
}

}  // namespace weft::net
