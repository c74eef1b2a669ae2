#include <weft/server.hpp>

#include "greeter.weft.h"

using namespace greeter::v1;
namespace rpc = weft::rpc;

class Greetings : public Greeter::Service {
 public:
  Greeting Greet(rpc::Context&, const Name& request) override {
    if (request.name().empty()) throw weft::Error(weft::Code::invalid_argument, "who?");
    Greeting reply;
    reply.set_text("Hello, " + request.name());
    return reply;
  }

  void GreetAll(rpc::Context& context, rpc::Reader<Name>& in, rpc::Writer<Greeting>& out) override {
    while (std::optional<Name> name = in.read()) out.write(Greet(context, *name));
  }
};

int main(int argc, char** argv) {
  Greetings greetings;
  weft::App app;
  app.add(greetings);
  return app.main(argc, argv);
}
