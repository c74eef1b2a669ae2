#include <boost/algorithm/string/join.hpp>
#include <set>

#include "handlers/origin.hpp"
#include "middleware/hooked.hpp"
#include "weft/http/fields.hpp"
#include "weft/server/middleware.hpp"

namespace weft {
namespace {

using NameSet = std::set<std::string, http::LessIgnoringCase>;

bool is_preflight(const http::RequestHead& request) noexcept {
  return request.method == std::string_view("OPTIONS") && request.headers.contains("Origin") &&
         request.headers.contains("Access-Control-Request-Method");
}

NameSet checked_names(const std::vector<std::string>& given, NameSet names = {}) {
  for (const std::string& name : given) {
    if (!http::is_token(name))
      throw std::invalid_argument('"' + name + "\" is not the name of a method or a header");
    names.insert(name);
  }
  return names;
}

class CorsPolicy final : public http::HeadHook {
 public:
  explicit CorsPolicy(const CorsOptions& options)
      : methods_(options.methods.empty() ? NameSet{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
                                         : checked_names(options.methods)),
        exposed_(boost::join(
            checked_names(options.expose_headers,
                          {"Connect-Accept-Encoding", "Connect-Content-Encoding",
                           "Grpc-Accept-Encoding", "Grpc-Encoding", "Grpc-Message", "Grpc-Status",
                           "Grpc-Status-Details-Bin", "Retry-After", "X-Request-Id"}),
            ", ")),
        max_age_(std::to_string(options.max_age.count())),
        credentials_(options.credentials) {
    for (const std::string& origin : options.origins) origins_.insert(server::parse_origin(origin));
    if (origins_.empty())
      throw std::invalid_argument("CORS needs an origin, such as https://app.test");
    if (credentials_ && origins_.contains("*"))
      throw std::invalid_argument(
          "the origin * with credentials would let any site act as the user; list the origins");
    if (options.headers.empty()) return;
    headers_ =
        checked_names(options.headers, {"Connect-Accept-Encoding", "Connect-Content-Encoding",
                                        "Connect-Protocol-Version", "Connect-Timeout-Ms",
                                        "Content-Type", "Grpc-Accept-Encoding", "Grpc-Encoding",
                                        "Grpc-Timeout", "X-Grpc-Web", "X-User-Agent"});
  }

  [[nodiscard]] bool grants_preflight(const Headers& request) const {
    if (!granted_origin(request) ||
        !lists(methods_, request.get("Access-Control-Request-Method").value_or("")))
      return false;
    const std::string all = http::joined(request, "Access-Control-Request-Headers", ",");
    for (std::string_view rest = all; !rest.empty();) {
      const std::string_view name = http::trimmed(http::take_until(rest, ','));
      if (!name.empty() && !lists(headers_, name)) return false;
    }
    return true;
  }

  void before_head(const http::RequestHead& request, int status, Headers& reply) const override {
    for (const std::string_view name :
         {"Access-Control-Allow-Origin", "Access-Control-Allow-Credentials",
          "Access-Control-Allow-Methods", "Access-Control-Allow-Headers",
          "Access-Control-Allow-Private-Network", "Access-Control-Expose-Headers",
          "Access-Control-Max-Age"})
      reply.remove(name);
    // Also without an Origin, or a cache would give this reply to a request that has one.
    http::add_vary(reply, "Origin");
    const Headers& asked = request.headers;
    const bool preflight = is_preflight(request);
    if (preflight)
      http::add_vary(reply, "Access-Control-Request-Method, Access-Control-Request-Headers");
    const std::optional<std::string_view> origin = granted_origin(asked);
    if (!origin || (preflight && (status >= 300 || !grants_preflight(asked)))) return;
    http::add_unchecked(reply, "Access-Control-Allow-Origin", *origin);
    if (credentials_) http::add_unchecked(reply, "Access-Control-Allow-Credentials", "true");
    if (!preflight) return http::add_unchecked(reply, "Access-Control-Expose-Headers", exposed_);

    http::add_unchecked(reply, "Access-Control-Allow-Methods",
                        asked.get("Access-Control-Request-Method").value_or(""));
    if (const std::string names = http::joined(asked, "Access-Control-Request-Headers", ", ");
        !names.empty())
      http::add_unchecked(reply, "Access-Control-Allow-Headers", names);
    http::add_unchecked(reply, "Access-Control-Max-Age", max_age_);
  }

 private:
  static bool lists(const NameSet& names, std::string_view name) {
    return names.contains("*") || names.contains(name);
  }

  [[nodiscard]] std::optional<std::string_view> granted_origin(const Headers& request) const {
    if (origins_.contains("*")) return "*";
    const std::optional<std::string_view> origin = request.get("Origin");
    return origin && origins_.contains(*origin) ? origin : std::nullopt;
  }

  NameSet origins_;
  NameSet methods_;
  NameSet headers_{"*"};
  std::string exposed_;
  std::string max_age_;
  bool credentials_;
};

}  // namespace

Middleware cors(const CorsOptions& options) {
  const auto policy = std::make_shared<CorsPolicy>(options);
  return server::Hooked{policy, [policy](Request& request, Response& response, Next next) {
                          const http::RequestHead& head = http::RequestContext::of(request).head();
                          if (!is_preflight(head)) return next();
                          if (!policy->grants_preflight(head.headers))
                            throw Error(403, "CORS does not allow this origin, method or header");
                          response.status(204);
                        }};
}

}  // namespace weft
