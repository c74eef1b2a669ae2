#include "weft/net/tcp.hpp"

#include <boost/asio/error.hpp>

#include "socket/asio_endpoint.hpp"
#include "weft/net/acceptor.hpp"
#include "weft/scheduler/cancellation.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::net {
namespace {

boost::system::error_code asio_code(const std::system_error& error) noexcept {
  return {error.code().value(), boost::system::system_category()};
}

template <class Call>
auto with_asio_errors(const char* name, Call call) {
  try {
    return call();
  } catch (const std::system_error& error) {
    throw boost::system::system_error(asio_code(error), name);
  }
}

}  // namespace

TcpStream::TcpStream(Socket socket) : socket_(std::make_unique<Socket>(std::move(socket))) {}
TcpStream::TcpStream(TcpStream&& other) noexcept = default;
TcpStream& TcpStream::operator=(TcpStream&& other) noexcept = default;
TcpStream::~TcpStream() = default;

int TcpStream::descriptor() const noexcept { return socket_->descriptor(); }
void TcpStream::shutdown_write() noexcept { socket_->shutdown_write(); }

void TcpStream::close() noexcept {
  if (socket_) socket_->close();
}

TcpStream TcpStream::connect(const Address& server) {
  return TcpStream(with_asio_errors("connect", [&] { return Socket::connect(from_asio(server)); }));
}

std::size_t TcpStream::read(std::span<char> buffer, boost::system::error_code& error) {
  try {
    const std::size_t size = socket_->read(buffer).value();
    if (size == 0) error = boost::asio::error::eof;
    return size;
  } catch (const std::system_error& failure) {
    error = asio_code(failure);
    return 0;
  }
}

std::size_t TcpStream::write(std::span<const std::string_view> pieces,
                             boost::system::error_code& error) {
  error = {};
  if (pieces.empty()) return 0;
  checkpoint();
  this_task::throw_if_cancelled();
  try {
    for (;; socket_->file().wait(PolledFile::Direction::write)) {
      if (const std::size_t size = socket_->try_write(pieces)) return size;
    }
  } catch (const std::system_error& failure) {
    error = asio_code(failure);
    return 0;
  }
}

TcpStream::Address TcpStream::local_endpoint() const {
  return to_asio(with_asio_errors("local_endpoint", [this] { return socket_->local_endpoint(); }));
}

TcpStream::Address TcpStream::remote_endpoint() const {
  return to_asio(
      with_asio_errors("remote_endpoint", [this] { return socket_->remote_endpoint(); }));
}

TcpListener::TcpListener(const TcpStream::Address& address)
    : acceptor_(with_asio_errors("listen",
                                 [&] { return std::make_unique<Acceptor>(from_asio(address)); })) {}
TcpListener::TcpListener(TcpListener&& other) noexcept = default;
TcpListener::~TcpListener() = default;

TcpStream TcpListener::accept() {
  return TcpStream(with_asio_errors("accept", [this] { return acceptor_->accept().socket; }));
}

TcpStream::Address TcpListener::local_endpoint() const {
  return to_asio(acceptor_->local_endpoint());
}

}  // namespace weft::net
