#include "handlers/tunnel.hpp"

#include <memory>

#include "handlers/both_ways.hpp"
#include "weft/http/fields.hpp"
#include "weft/scheduler/cancellation.hpp"

namespace weft::server {
namespace {

void relay_tunnel(http::UpgradedConnection& client, Call& call) {
  const auto upload = [&] {
    for (std::string_view piece; !(piece = client.receive(true)).empty();) {
      if (!call.write(piece)) return false;
    }
    call.finish();
    return true;
  };
  const auto download = [&] {
    for (std::string_view piece; !(piece = call.read()).empty();) {
      checkpoint();
      this_task::throw_if_cancelled();
      while (!client.try_send({&piece, 1})) client.await_room();
    }
  };
  relay_both_ways(upload, download, std::chrono::seconds(1));
}

}  // namespace

void open_tunnel(Call call, http::RequestContext& context) {
  http::copy_end_to_end(call.headers(), context.response.headers());
  context.place.expect(two_directions);
  const auto upstream = std::make_shared<Call>(std::move(call));
  context.writer.upgrade(upstream->headers().get("Upgrade").value_or(""),
                         [upstream, log = context.request.log()](http::UpgradedConnection& client) {
                           try {
                             relay_tunnel(client, *upstream);
                           } catch (const CallError& error) {
                             log.error("a tunnel broke: ", error.what());
                             throw;
                           }
                         });
}

}  // namespace weft::server
