// Bytes from a client, through a socket, the protocols, the router, gRPC and Connect.
#include <sys/socket.h>
#include <unistd.h>

#include "echo.hpp"
#include "rpc/standard_services.hpp"
#include "serving/pipeline.hpp"
#include "targets.hpp"
#include "weft/http/gzip.hpp"
#include "weft/http/server_connection.hpp"
#include "weft/json.hpp"
#include "weft/server.hpp"

namespace weft::fuzz {
namespace {

using namespace std::string_literals;

class Site {
 public:
  Site() {
    set_log_level(LogLevel::error);
    routes_.add(echo_);
    routes_.post("/form/{n}", [](Request& request, Response& response) {
      response.status(200 + request.param<std::uint8_t>("n")).text(request.form("a").value_or(""));
    });
    routes_.post("/json", [](Request& request, Response& response) {
      write_json(response, read_json(request));
    });
    routes_
        .any("/*",
             [this](Request& request, Response& response) {
               std::string line = std::string(request.method()) + ' ' +
                                  std::string(request.path()) + ' ' + std::string(request.body());
               for (const auto [name, value] : request.headers()) line.append(name).append(value);
               seen_ += line;
               response.text(request.query("q").value_or("") +
                             std::string(request.cookie("c").value_or("")));
             })
        .use(gzip());
    standard_.emplace(routes_, [] { return server::Health::gone; });
    config::Settings settings;
    settings.limits.max_header_size = {512};
    settings.limits.max_body_size = settings.limits.max_message_size = {256};
    settings.limits.stall_timeout = std::chrono::milliseconds(20);
    settings.limits.max_queue_delay.reset();
    const server::Router::Extras extras{{&standard_->guarded}, {&standard_->open}};
    pipeline_.emplace(
        std::make_shared<server::RouteTable>(routes_, extras, nullptr, settings, registry_),
        registry_);
  }

  /// Each piece is one read. Returns the requests that reached the handler whole.
  std::string serve(const std::vector<std::string_view>& pieces) {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()) == 0,
            "a socket can be made");
    for (const std::string_view piece : pieces)
      require(write(ends[1], piece.data(), piece.size()) > 0, "the input fits");
    shutdown(ends[1], SHUT_WR);
    scheduler_.run([&] {
      http::ServerConnection connection({{ends[0], PolledFile::Placement::here}, {}, *pipeline_});
      TimePoint ready_at = Clock::now();
      while (connection.serve(ready_at) != http::ServerConnection::Result::close) {
      }
    });
    close(ends[1]);
    require(registry_.gauge("weft_http_requests_in_flight", "").value() == 0, "every request ends");
    return std::exchange(seen_, {});
  }

 private:
  demo::v1::EchoService echo_;
  Routes routes_;
  Registry registry_;
  std::optional<server::StandardServices> standard_;
  std::optional<server::Pipeline> pipeline_;
  std::string seen_;
  Scheduler scheduler_{{.procs = 1, .max_threads = 1}};
};

Site& site() {
  static Site& instance = *new Site;
  return instance;
}

std::string post(const std::string& path, const std::string& headers, const std::string& body) {
  return "POST " + path + " HTTP/1.1\r\nHost: a\r\n" + headers +
         "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

std::string grpc_call(const std::string& path, const std::string& body) {
  const std::string head = "\x83\x86\x01\x01t\x04"s + static_cast<char>(path.size()) + path +
                           "\x0f\x10\x10"
                           "application/grpc";
  return http2_frame(1, 4, 1, head) + http2_frame(0, 1, 1, body);
}

}  // namespace

Target http1() {
  const std::string say = "/weft.demo.v1.Echo/Say";
  const std::string options = "OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n";
  const std::string chunks = "1;x\r\na\r\n0\r\nT: 1\r\n\r\n";
  std::string zipped;
  http::Gzip().add("[1.5]", true, zipped);
  const std::string trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
  return {
      [](std::string_view input) {
        if (input.find("PRI * ") != std::string_view::npos) return;
        require(site().serve({input}) == site().serve(in_pieces(input, input.back())),
                "how the bytes are split makes no difference");
      },
      {"GET /a/%62?q=c+d HTTP/1.1\r\nHost: a\r\nCookie: c=1\r\nAccept-Encoding: gzip;q=1\r\n\r\n",
       "\r\nVERSION-CONTROL /\xC3\xBC?\xFF HTTP/1.2\r\nHost: a\r\nConnection: a, b\r\nB: 1\r\n\r\n",
       post("/json", "Content-Encoding: gzip", zipped),
       "HEAD http://a/ HTTP/1.0\r\nConnection: keep-alive\r\n\r\nOPTIONS * HTTP/1.0\r\n\r\n",
       "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks,
       post("/", "Expect: 100-continue", "abc") + options,
       post("/", "Upgrade: a\r\nConnection: upgrade\r\ntraceparent: " + trace, ""),
       post("/form/1", "Content-Type: application/x-www-form-urlencoded", "b&a=c+%64"),
       post("/json", "Content-Type: application/json", R"({"a":[1,"b",null]})"),
       post("/form/1", "Content-Type: multipart/form-data; boundary=b",
            "--b\r\nContent-Disposition: form-data; name=a\r\n\r\nc\r\n--b--"),
       post(say, "Content-Type: application/grpc-web-text", "AAAAAAM=CgF6"),
       post("/weft.demo.v1.Echo/Count", "Content-Type: application/connect+json",
            "\0\0\0\0\x02{}"s),
       "GET /weft.demo.v1.Echo/Say?encoding=proto&base64=1&message=CgF6 HTTP/1.0\r\n\r\n",
       post(say, "Content-Type: application/json\r\nConnect-Timeout-Ms: 900", R"({"message":"a"})"),
       post(say, "Content-Type: application/proto\r\nContent-Encoding: gzip", "\n\x01z")}};
}

Target http2() {
  const std::string hello = "\0\0\0\0\x03\n\x01z"s;
  return {[](std::string_view input) {
            const std::string opening =
                "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + http2_frame(4, 0, 0, "");
            std::vector<std::string_view> pieces = in_pieces(input, input.back());
            pieces.insert(pieces.begin(), opening);
            site().serve(pieces);
          },
          {http2_frame(1, 5, 1, "\x82\x86\x84\x01\x01t") + http2_frame(6, 0, 0, "12345678") +
               http2_frame(3, 0, 1, "\0\0\0\x08"s),
           http2_frame(1, 0, 1, "\x83\x86") + http2_frame(9, 4, 1, "\x84\x01\x01t") +
               http2_frame(0, 0, 1, "ab") + http2_frame(1, 5, 1, "\0\x01t\x01v"s),
           grpc_call("/weft.demo.v1.Echo/Say", hello),
           grpc_call("/weft.demo.v1.Echo/Chat", hello + hello),
           grpc_call("/grpc.health.v1.Health/Check", hello),
           grpc_call("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                     "\0\0\0\0\x13\x22\x11weft.demo.v1.Echo"s)}};
}

}  // namespace weft::fuzz
