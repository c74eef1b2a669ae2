// Tests of RPC services, with no socket.
#pragma once

#include <memory>

#include "weft/server/app.hpp"

namespace weft {
namespace rpc {
class InProcessServer;
}
namespace detail {
std::shared_ptr<rpc::InProcessServer> serve_in_process(App& app);
}

/// A generated client, such as `Greeter::Client`, whose calls go through the router and the
/// middleware of `app` as gRPC. Use it from tasks or plain threads. `app` must outlive the client
/// and its streams.
template <class GeneratedClient>
GeneratedClient test_client(App& app) {
  return GeneratedClient(detail::serve_in_process(app));
}

}  // namespace weft
