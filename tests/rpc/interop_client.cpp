#include "interop_client.hpp"

#include <map>
#include <source_location>

#include "grpc/testing/test.weft.h"
#include "weft/server.hpp"

namespace interop {
namespace {

using namespace grpc::testing;
using namespace std::chrono_literals;
using weft::Code;
using Stub = const TestService::Client&;

constexpr std::array request_sizes{27182, 8, 1828, 45904};
constexpr std::array reply_sizes{31415, 9, 2653, 58979};

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds)
    throw std::logic_error("the check on line " + std::to_string(place.line()) + " failed");
}

template <class Thrown = weft::CallError>
Thrown thrown_by(const std::function<void()>& call) {
  try {
    call();
  } catch (const Thrown& thrown) {
    return thrown;
  }
  throw std::logic_error("the call succeeded");
}

template <class Request>
Request carrying(int size) {
  Request request;
  request.mutable_payload()->mutable_body()->resize(size);
  return request;
}

SimpleRequest large_request() {
  auto request = carrying<SimpleRequest>(271828);
  request.set_response_size(314159);
  return request;
}

StreamingOutputCallRequest asking_for(int reply_size, int size = 0) {
  auto request = carrying<StreamingOutputCallRequest>(size);
  request.add_response_parameters()->set_size(reply_size);
  return request;
}

bool has_size(const auto& reply, int size) {
  return reply.payload().body() == std::string(size, '\0');
}

void client_streaming(Stub stub, bool compress) {
  auto call = stub.StreamingInputCall({.compress = compress});
  for (const int size : request_sizes) {
    auto request = carrying<StreamingInputCallRequest>(size);
    request.mutable_expect_compressed()->set_value(compress && size == 27182);
    expect(call.write(request, size == 27182));
  }
  expect(call.reply().aggregated_payload_size() == 74922);
}

void server_streaming(Stub stub, bool compress) {
  StreamingOutputCallRequest request;
  for (const int size : reply_sizes) {
    ResponseParameters& wanted = *request.add_response_parameters();
    wanted.set_size(size);
    wanted.mutable_compressed()->set_value(compress && size == 31415);
  }
  auto call = stub.StreamingOutputCall(request);
  for (const int size : reply_sizes) {
    expect(has_size(call.read().value(), size));
    expect(call.was_compressed() == (compress && size == 31415));
  }
  expect(!call.read());
}

void ping_pong(Stub stub) {
  auto call = stub.FullDuplexCall();
  for (std::size_t turn = 0; turn < reply_sizes.size(); ++turn) {
    expect(call.write(asking_for(reply_sizes[turn], request_sizes[turn])));
    expect(has_size(call.read().value(), reply_sizes[turn]));
  }
  call.finish();
  expect(!call.read());
}

void custom_metadata(Stub stub) {
  for (const bool streams : {false, true}) {
    weft::Headers initial;
    weft::Headers trailing;
    weft::rpc::CallOptions options{.reply_metadata = &initial, .trailers = &trailing};
    options.metadata = {{"x-grpc-test-echo-initial", "test_initial_metadata_value"},
                        {"x-grpc-test-echo-trailing-bin", "\xab\xab\xab"}};
    if (streams) {
      auto call = stub.FullDuplexCall(options);
      call.write(asking_for(314159, 271828));
      expect(has_size(call.reply(), 314159));
    } else {
      stub.UnaryCall(large_request(), options);
    }
    expect(initial.get("x-grpc-test-echo-initial") == "test_initial_metadata_value");
    expect(weft::rpc::find_metadata(trailing, "x-grpc-test-echo-trailing-bin") == "\xab\xab\xab");
  }
}

void status_with(Stub stub, const std::string& message) {
  SimpleRequest simple;
  simple.mutable_response_status()->set_code(2);
  simple.mutable_response_status()->set_message(message);
  StreamingOutputCallRequest streamed;
  *streamed.mutable_response_status() = simple.response_status();
  auto call = stub.FullDuplexCall();
  call.write(streamed);
  for (const weft::CallError& error :
       {thrown_by([&] { stub.UnaryCall(simple); }), thrown_by([&] { call.reply(); })}) {
    expect(error.code() == Code::unknown && error.what() == message);
    expect(weft::rpc::find_detail<EchoStatus>(error).value().message() == message);
  }
}

void cancel_while_reading(auto& call) {
  auto reader = weft::spawn([&] { call.read(); });
  reader.cancel();
  thrown_by<weft::Cancelled>([&] { reader.join(); });
}

void timeout_on_sleeping_server(Stub stub) {
  try {
    const weft::Deadline deadline(20ms);
    auto call = stub.FullDuplexCall();
    call.write(carrying<StreamingOutputCallRequest>(27182));
    call.read();
    expect(false);
  } catch (const weft::Cancelled& cancelled) {
    expect(cancelled.reason() == weft::Cancelled::Reason::deadline);
  }
}

void servers_own_deadline(Stub stub) {
  SimpleRequest request;
  request.mutable_response_status()->set_code(static_cast<int>(Code::deadline_exceeded));
  expect(thrown_by([&] { stub.UnaryCall(request); }).code() == Code::deadline_exceeded);
}

void broken_at_the_deadline(Stub stub) {
  auto call = stub.FullDuplexCall();
  while (call.write({})) weft::sleep_for(1ms);
  const weft::Deadline deadline(1500us);
  thrown_by<weft::Cancelled>([&] { call.read(); });
}

const std::map<std::string_view, void (*)(Stub)> cases{
    {"empty_unary", [](Stub stub) { expect(stub.EmptyCall({}).ByteSizeLong() == 0); }},
    {"large_unary", [](Stub stub) { expect(has_size(stub.UnaryCall(large_request()), 314159)); }},
    {"client_compressed_unary",
     [](Stub stub) {
       SimpleRequest request = large_request();
       request.mutable_expect_compressed()->set_value(true);
       expect(has_size(stub.UnaryCall(request, {.compress = true}), 314159));
     }},
    {"server_compressed_unary",
     [](Stub stub) {
       SimpleRequest request = large_request();
       request.mutable_response_compressed()->set_value(true);
       weft::Headers head;
       expect(has_size(stub.UnaryCall(request, {.reply_metadata = &head}), 314159));
       expect(head.get("grpc-encoding") == "gzip");
     }},
    {"client_streaming", [](Stub stub) { client_streaming(stub, false); }},
    {"client_compressed_streaming", [](Stub stub) { client_streaming(stub, true); }},
    {"server_streaming", [](Stub stub) { server_streaming(stub, false); }},
    {"server_compressed_streaming", [](Stub stub) { server_streaming(stub, true); }},
    {"ping_pong", ping_pong},
    {"empty_stream",
     [](Stub stub) {
       auto call = stub.FullDuplexCall();
       call.finish();
       expect(!call.read());
     }},
    {"custom_metadata", custom_metadata},
    {"status_code_and_message", [](Stub stub) { status_with(stub, "test status message"); }},
    {"special_status_message",
     [](Stub stub) {
       status_with(stub, "\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n");
     }},
    {"unimplemented_method",
     [](Stub stub) {
       expect(thrown_by([&] { stub.UnimplementedCall({}); }).code() == Code::unimplemented);
     }},
    {"cancel_after_begin",
     [](Stub stub) {
       auto call = stub.StreamingInputCall();
       cancel_while_reading(call);
     }},
    {"cancel_after_first_response",
     [](Stub stub) {
       auto call = stub.FullDuplexCall();
       call.write(asking_for(31415, 27182));
       expect(has_size(call.read().value(), 31415));
       cancel_while_reading(call);
     }},
    {"timeout_on_sleeping_server", timeout_on_sleeping_server},
    // The rest are not gRPC's own.
    {"servers_own_deadline", servers_own_deadline},
    {"broken_at_the_deadline", broken_at_the_deadline},
    {"reply_too_large",
     [](Stub stub) {
       expect(thrown_by([&] {
                stub.UnaryCall(large_request(), {.max_message_size = 1000});
              }).code() == Code::resource_exhausted);
       stub.EmptyCall({});
     }},
    {"many_at_once",
     [](Stub stub) {
       weft::TaskGroup callers;
       for (int size = 0; size < 300; ++size) {
         callers.go([&stub, size] {
           SimpleRequest request;
           request.set_response_size(size);
           expect(has_size(stub.UnaryCall(request), size));
         });
       }
       callers.wait();
     }},
};

}  // namespace
}  // namespace interop

void add_interop_cases(weft::Routes& routes) {
  using namespace interop;
  routes.get("/case/{name}", [](weft::Request& request, weft::Response& response) {
    const weft::Deadline deadline(1h);
    const weft::Client transport(request.query("to").value(),
                                 {.protocol = weft::ClientOptions::Protocol::http2,
                                  .tls = {.ca = request.query("ca").value_or("")}});
    try {
      if (request.param("name") == "unimplemented_service") {
        expect(thrown_by([&] {
                 UnimplementedService::Client(transport).UnimplementedCall({});
               }).code() == Code::unimplemented);
      } else {
        cases.at(request.param("name"))(TestService::Client(transport));
      }
      response.text("passed");
    } catch (const std::exception& error) {
      response.text(error.what());
    }
  });
}
