// The server of gRPC's interop cases, and a few ways to go wrong that a test picks by metadata.
#include <atomic>

#include "grpc/testing/test.weft.h"
#include "interop_client.hpp"
#include "weft/server.hpp"

namespace {

using namespace grpc::testing;
using weft::rpc::Context;
using weft::rpc::Reader;
using weft::rpc::Writer;

void echo_metadata(Context& context) {
  if (const auto value = context.metadata("x-grpc-test-echo-initial"))
    context.add_metadata("x-grpc-test-echo-initial", *value);
  if (const auto value = context.metadata("x-grpc-test-echo-trailing-bin"))
    context.add_trailer("x-grpc-test-echo-trailing-bin", *value);
}

void echo_status(const EchoStatus& status) {
  if (status.code() == 0) return;
  if (status.message().size() > 1000)
    throw weft::Error(static_cast<weft::Code>(status.code()), status.message());
  throw weft::rpc::with_detail(
      weft::Error(static_cast<weft::Code>(status.code()), status.message()), status);
}

void check_compression(const Context& context, const BoolValue& expected) {
  if (expected.value() && !context.was_compressed())
    throw weft::Error(weft::Code::invalid_argument);
}

void make_trouble(Context& context) {
  const std::optional<std::string> trouble = context.metadata("trouble");
  if (trouble == "throw") throw std::runtime_error("a secret");
  if (trouble != "wait") return;
  try {
    context.request().log().info("waiting");
    weft::sleep_until(weft::never);
  } catch (const weft::Cancelled& cancelled) {
    context.request().log().info(cancelled.what());
    throw;
  }
}

void stream_replies(Context& context, const StreamingOutputCallRequest& request,
                    Writer<StreamingOutputCallResponse>& replies) {
  echo_status(request.response_status());
  for (const ResponseParameters& wanted : request.response_parameters()) {
    weft::sleep_for(std::chrono::microseconds(wanted.interval_us()));
    StreamingOutputCallResponse reply;
    reply.mutable_payload()->mutable_body()->resize(wanted.size());
    context.compress(wanted.compressed().value());
    replies.write(reply);
  }
  make_trouble(context);
}

class InteropService final : public TestService::Service {
 public:
  Empty EmptyCall(Context& context, const Empty& /*request*/) override {
    make_trouble(context);
    return {};
  }

  SimpleResponse UnaryCall(Context& context, const SimpleRequest& request) override {
    echo_metadata(context);
    echo_status(request.response_status());
    check_compression(context, request.expect_compressed());
    context.compress(request.response_compressed().value());
    SimpleResponse reply;
    reply.mutable_payload()->mutable_body()->resize(request.response_size());
    return reply;
  }

  void StreamingOutputCall(Context& context, const StreamingOutputCallRequest& request,
                           Writer<StreamingOutputCallResponse>& replies) override {
    context.compress();
    stream_replies(context, request, replies);
  }

  StreamingInputCallResponse StreamingInputCall(
      Context& context, Reader<StreamingInputCallRequest>& requests) override {
    StreamingInputCallResponse reply;
    while (const auto request = requests.read()) {
      check_compression(context, request->expect_compressed());
      reply.set_aggregated_payload_size(reply.aggregated_payload_size() +
                                        static_cast<int>(request->payload().body().size()));
    }
    return reply;
  }

  void FullDuplexCall(Context& context, Reader<StreamingOutputCallRequest>& requests,
                      Writer<StreamingOutputCallResponse>& replies) override {
    echo_metadata(context);
    while (const auto request = requests.read()) stream_replies(context, *request, replies);
  }
};

}  // namespace

int main(int argc, char** argv) {
  InteropService service;
  bool locked = false;
  std::atomic<bool> ready = true;
  weft::App app;
  app.settings(
      [&](weft::config::Section& section) { section.add("locked", locked, "Ask for a password"); });
  app.use([&](weft::Request& request, weft::Response& response, weft::Next next) {
    if (locked && request.header("password") != "sesame")
      return response.status(401).text("sign in\n");
    next();
  });
  app.add(service).method("CacheableUnaryCall").use(weft::rate_limit(1, std::chrono::hours(1)));
  app.post("/unready", [&](weft::Request&, weft::Response&) { ready = false; });
  app.ready_when("switch", [&] { return ready.load(); });
  add_interop_cases(app);
  return app.main(argc, argv);
}
