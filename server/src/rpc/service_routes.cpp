// Routes::add: a service's methods as routes.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "weft/http/request_context.hpp"
#include "weft/rpc/wire_protocol.hpp"
#include "weft/server/routes.hpp"

namespace weft {
namespace {

Handler handler_for(const rpc::WireProtocol::Method& method) {
  return [method](Request& request, Response&) {
    http::RequestContext& context = http::RequestContext::of(request);
    rpc::WireProtocol::of_method(context.route).serve(method, context);
  };
}

}  // namespace

ServiceRoutes Routes::add(rpc::Service& service) {
  const google::protobuf::ServiceDescriptor& descriptor = service.descriptor();
  const std::string name(descriptor.full_name());
  const std::string prefix = '/' + name + '/';
  Routes& methods = group();
  for (int index = 0; index < descriptor.method_count(); ++index) {
    const google::protobuf::MethodDescriptor& method = *descriptor.method(index);
    const bool streams = method.client_streaming() || method.server_streaming();
    const std::string method_name(method.name());
    Route& route = methods.post(
        prefix + method_name,
        handler_for({service, index, method.client_streaming(), method.server_streaming()}));
    const bool is_safe =
        method.options().idempotency_level() == google::protobuf::MethodOptions::NO_SIDE_EFFECTS;
    route.options_.rpc = {
        &service,           name, method_name, method.client_streaming(), method.server_streaming(),
        is_safe && !streams};
    route.cancel_on_disconnect(streams || is_safe);
  }
  Route& others = methods.post(prefix + "{method}", [name](Request&, Response&) {
    throw Error(Code::unimplemented, name + " has no such method");
  });
  others.options_.rpc = {&service, name, "other", true};
  return ServiceRoutes(methods);
}

ServiceRoutes& ServiceRoutes::use(Middleware middleware) {
  group_.use(std::move(middleware));
  return *this;
}

Route& ServiceRoutes::method(std::string_view name) const {
  for (Route& route : group_.routes_) {
    if (route.options_.rpc->method == name) return route;
  }
  throw std::invalid_argument(group_.routes_.back().options_.rpc->service + " has no method " +
                              std::string(name));
}

}  // namespace weft
