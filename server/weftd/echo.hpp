#pragma once

#include "weft/demo/v1/echo.weft.h"

namespace weft::demo::v1 {

class EchoService final : public Echo::Service {
 public:
  SayResponse Say(rpc::Context& /*context*/, const SayRequest& request) override {
    return saying(request.message());
  }

  void Repeat(rpc::Context& /*context*/, const RepeatRequest& request,
              rpc::Writer<SayResponse>& replies) override {
    const SayResponse reply = saying(request.message());
    for (std::uint32_t sent = 0; sent < request.count(); ++sent) replies.write(reply);
  }

  CountResponse Count(rpc::Context& /*context*/, rpc::Reader<SayRequest>& requests) override {
    CountResponse total;
    while (const std::optional<SayRequest> request = requests.read()) {
      total.set_messages(total.messages() + 1);
      total.set_bytes(total.bytes() + request->message().size());
    }
    return total;
  }

  void Chat(rpc::Context& context, rpc::Reader<SayRequest>& requests,
            rpc::Writer<SayResponse>& replies) override {
    context.request().cancel_at_drain();
    while (const std::optional<SayRequest> request = requests.read())
      replies.write(saying(request->message()));
  }

 private:
  static SayResponse saying(const std::string& message) {
    SayResponse reply;
    reply.set_message(message);
    return reply;
  }
};

}  // namespace weft::demo::v1
