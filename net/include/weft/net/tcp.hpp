// TCP with Asio's synchronous interface, so `asio::read_until` and Beast park only the task.
#pragma once

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/system/system_error.hpp>
#include <memory>
#include <span>
#include <string_view>

namespace weft::net {

class Acceptor;
class Socket;

/// An Asio `SyncReadStream` and `SyncWriteStream`, for use in tasks. Bound a call with
/// `weft::Deadline`: every call that waits throws `Cancelled`, even one that takes an error code.
class TcpStream {
 public:
  using Address = boost::asio::ip::tcp::endpoint;

  TcpStream(TcpStream&& other) noexcept;
  TcpStream& operator=(TcpStream&& other) noexcept;
  ~TcpStream();

  /// Throws `boost::system::system_error`.
  static TcpStream connect(const Address& server);

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, boost::system::error_code& error) {
    error = {};
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto next = boost::asio::buffer_sequence_begin(buffers); next != end; ++next) {
      const boost::asio::mutable_buffer buffer(*next);
      if (buffer.size() > 0) return read({static_cast<char*>(buffer.data()), buffer.size()}, error);
    }
    return 0;
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, boost::system::error_code& error) {
    std::array<std::string_view, 8> pieces;
    std::size_t count = 0;
    const auto end = boost::asio::buffer_sequence_end(buffers);
    for (auto next = boost::asio::buffer_sequence_begin(buffers);
         next != end && count < pieces.size(); ++next) {
      const boost::asio::const_buffer buffer(*next);
      if (buffer.size() > 0)
        pieces[count++] = {static_cast<const char*>(buffer.data()), buffer.size()};
    }
    return write(std::span(pieces).first(count), error);
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers) {
    boost::system::error_code error;
    const std::size_t size = read_some(buffers, error);
    return error ? throw boost::system::system_error(error, "read") : size;
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers) {
    boost::system::error_code error;
    const std::size_t size = write_some(buffers, error);
    return error ? throw boost::system::system_error(error, "write") : size;
  }

  /// Takes any of Asio's socket options.
  template <class Option>
  void set_option(const Option& option) {
    const boost::asio::ip::tcp protocol = local_endpoint().protocol();
    if (setsockopt(descriptor(), option.level(protocol), option.name(protocol),
                   option.data(protocol), static_cast<socklen_t>(option.size(protocol))) != 0) {
      throw boost::system::system_error(errno, boost::system::system_category(), "set_option");
    }
  }

  void shutdown_write() noexcept;
  void close() noexcept;
  [[nodiscard]] Address local_endpoint() const;
  [[nodiscard]] Address remote_endpoint() const;

 private:
  friend class TcpListener;

  explicit TcpStream(Socket socket);
  [[nodiscard]] int descriptor() const noexcept;
  std::size_t read(std::span<char> buffer, boost::system::error_code& error);
  std::size_t write(std::span<const std::string_view> pieces, boost::system::error_code& error);

  std::unique_ptr<Socket> socket_;
};

/// Its calls throw `boost::system::system_error`.
class TcpListener {
 public:
  explicit TcpListener(const TcpStream::Address& address);
  TcpListener(TcpListener&& other) noexcept;
  ~TcpListener();

  /// Throws `Cancelled` too.
  TcpStream accept();
  [[nodiscard]] TcpStream::Address local_endpoint() const;

 private:
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace weft::net
