#include "handlers/fallback.hpp"

#include "handlers/media_types.hpp"
#include "weft/http/compression.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"

namespace weft::server {
namespace {

class NoLifetime final : public http::HeadHook {
  void before_head(const http::RequestHead& /*request*/, int /*status*/,
                   Headers& reply) const override {
    const std::string restrictions =
        http::cache_restrictions(http::joined(reply, "Cache-Control", ","));
    for (std::size_t index = reply.size(); index > 0; index = std::min(index - 1, reply.size())) {
      if (const std::string_view name = reply[index - 1].name; http::may_grant_cache_lifetime(name))
        reply.remove(name);
    }
    const bool is_enough = restrictions.find("no-") != std::string::npos;
    reply.set("Cache-Control", is_enough              ? restrictions
                               : restrictions.empty() ? "no-cache"
                                                      : restrictions + ", no-cache");
  }
};

}  // namespace

bool asks_for_page(const Request& request, Response& response) {
  if (request.path().find("/.") != std::string_view::npos) return false;
  http::add_vary(response.headers(), "Accept, Sec-Fetch-Dest");
  const std::string_view destination = request.header("Sec-Fetch-Dest").value_or("");
  if (destination == "document" || destination == "iframe" || destination == "frame") return true;
  // A navigation that a service worker passes on is "empty", as a script's own fetch is.
  if (!destination.empty() && destination != "empty") return false;

  const std::string_view name = request.segments().back();
  if (const auto weight = http::weight_of(request.headers(), "Accept", "text/html")) {
    const std::string_view type = media_type_of(name);  // john.doe has none.
    return *weight > 0 && (type == "application/octet-stream" || type.starts_with("text/html"));
  }
  // Crawlers and curl take anything, so only the name tells.
  return destination.empty() && request.header("Accept").value_or("*/*") == "*/*" &&
         name.find('.') == std::string_view::npos;
}

void forbid_cache_lifetime(const Request& request) {
  http::RequestContext::of(request).writer.add_hook(std::make_shared<NoLifetime>());
}

}  // namespace weft::server
