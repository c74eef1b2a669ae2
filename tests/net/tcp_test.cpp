#include "weft/net/tcp.hpp"

#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "scheduler/fixture.hpp"
#include "weft/net/acceptor.hpp"
#include "weft/net/use_task.hpp"

namespace weft::testing {
namespace {

namespace asio = boost::asio;
using net::TcpListener;
using net::TcpStream;

struct Pair {
  explicit Pair(const char* ip = "127.0.0.1") : listener({asio::ip::make_address(ip), 0}) {}

  TcpListener listener;
  TcpStream client = TcpStream::connect(listener.local_endpoint());
  TcpStream server = listener.accept();
};

WEFT_SUITE_AT_ANY_PROCS(Tcp);

TEST_P(Tcp, ReadUntilParksOnlyTheTaskOnIpv4AndIpv6) {
  in_task([] {
    for (const char* ip : {"127.0.0.1", "::1"}) {
      Pair pair(ip);
      EXPECT_EQ(pair.server.remote_endpoint(), pair.client.local_endpoint());
      std::string line;
      TaskGroup group;
      group.go([&] { asio::read_until(pair.server, asio::dynamic_buffer(line), '\n'); });
      await_waiting_tasks(1);
      asio::write(pair.client, asio::buffer("hello\n", 6));
      group.wait();
      EXPECT_EQ(line, "hello\n");
    }
  });
}

TEST_P(Tcp, MoreThanTheKernelBuffersArrivesWholeAndThenTheEnd) {
  in_task([] {
    Pair pair;
    std::string sent(16 << 20, 0);
    for (std::size_t index = 0; index < sent.size(); index += 251)
      sent[index] = static_cast<char>(index);
    TaskGroup group;
    group.go([&] {
      asio::write(pair.client, asio::buffer(sent));
      pair.client.shutdown_write();
    });
    std::string received;
    boost::system::error_code error;
    asio::read(pair.server, asio::dynamic_buffer(received), error);
    EXPECT_EQ(error, asio::error::eof);
    EXPECT_TRUE(received == sent);
  });
}

TEST_P(Tcp, BeastWorksOnIt) {
  in_task([] {
    Pair pair;
    asio::write(pair.client,
                asio::buffer(std::string("PUT /a HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi")));
    boost::beast::flat_buffer buffer;
    boost::beast::http::request<boost::beast::http::string_body> request;
    boost::beast::http::read(pair.server, buffer, request);
    EXPECT_EQ(request.body(), "hi");
  });
}

TEST_P(Tcp, DeadlineEndsEveryKindOfWaitAndLeavesTheStreamUsable) {
  in_task([] {
    Pair pair;
    char byte = 0;
    const auto within_a_deadline = [](auto call) {
      const Deadline deadline(5ms);
      call();
    };
    EXPECT_THROW(within_a_deadline([&] { pair.server.read_some(asio::buffer(&byte, 1)); }),
                 Cancelled);
    EXPECT_THROW(within_a_deadline([&] { pair.listener.accept(); }), Cancelled);
    const std::string piece(1 << 20, 'x');
    asio::write(pair.client, asio::buffer("x", 1));
    EXPECT_THROW(within_a_deadline([&] {
                   for (;;) asio::write(pair.client, asio::buffer(piece));
                 }),
                 Cancelled);
    pair.server.read_some(asio::buffer(&byte, 1));
    EXPECT_EQ(byte, 'x');
  });
}

TEST_P(Tcp, FailuresAreAsiosErrorsAndLeaveErrnoAlone) {
  in_task([] {
    Pair pair;
    EXPECT_THROW(TcpListener(pair.listener.local_endpoint()), boost::system::system_error);
    EXPECT_THROW(TcpStream::connect(pair.client.local_endpoint()), boost::system::system_error);
    pair.server.set_option(asio::socket_base::linger(true, 0));
    pair.server.close();
    char byte = 0;
    boost::system::error_code error;
    errno = EDOM;
    pair.client.read_some(asio::buffer(&byte, 1), error);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(error, asio::error::connection_reset);
    pair.client.write_some(asio::buffer(&byte, 1), error);
    EXPECT_EQ(error, asio::error::broken_pipe);
  });
}

TEST(UseTask, ReturnsTheResultsAndThrowsTheError) {
  run({.procs = 1}, [] {
    asio::ip::tcp::acceptor acceptor(io_context(), {asio::ip::address_v4::loopback(), 0});
    TcpStream client = TcpStream::connect(acceptor.local_endpoint());
    asio::ip::tcp::socket server = acceptor.async_accept(use_task);
    asio::write(client, asio::buffer("abc", 3));
    client.close();
    std::array<char, 3> text{};
    EXPECT_EQ(asio::async_read(server, asio::buffer(text), use_task), 3U);
    EXPECT_THROW(server.async_read_some(asio::buffer(text), use_task), boost::system::system_error);
  });
}

TEST(UseTask, DeadlineCancelsTheOperation) {
  run({.procs = 1}, [] {
    asio::steady_timer timer(io_context(), 1h);
    const Deadline deadline(1ms);
    EXPECT_THROW(timer.async_wait(use_task), Cancelled);
  });
}

TEST(UseTask, HandlerThatIsDroppedOrAStartThatThrowsDoesNotHang) {
  run({.procs = 1}, [] {
    const auto call = [](auto start) {
      asio::async_initiate<const UseTask&, void()>(start, use_task);
    };
    EXPECT_THROW(call([](auto&&) {}), boost::system::system_error);
    EXPECT_THROW(call([](auto&&) { throw std::domain_error("no"); }), std::domain_error);
  });
}

TEST(Socket, ALongPatienceLetsThePeerNotReadForThatLong) {
  run([] {
    const net::Acceptor acceptor({"127.0.0.1", 0});
    net::Socket socket = net::Socket::connect(acceptor.local_endpoint());
    socket.probe_when_silent(std::chrono::minutes(10));
    int milliseconds = 0;
    socklen_t size = sizeof(milliseconds);
    getsockopt(socket.descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, &size);
    EXPECT_EQ(milliseconds, 600'000);
  });
}

}  // namespace
}  // namespace weft::testing
