// Middleware that sets and removes fields.
#include "middleware/hooked.hpp"
#include "weft/http/fields.hpp"
#include "weft/server/middleware.hpp"

namespace weft {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) noexcept {
  return std::ranges::any_of(names,
                             [name](std::string_view known) { return http::iequals(name, known); });
}

bool frames_message(std::string_view name) {
  return http::HopByHop(Headers()).contains(name) ||
         is_one_of(name, {"Content-Length", "Content-Encoding"});
}

class SetFields final : public http::HeadHook {
 public:
  SetFields(const Headers& headers, std::optional<int> cacheable_error)
      : cacheable_error_(cacheable_error) {
    for (const auto [name, value] : headers) {
      Headers& kind = http::may_grant_cache_lifetime(name) ? caching_
                      : http::is_about_body(name)          ? about_body_
                                                           : others_;
      const std::string earlier = http::joined(kind, name, ", ");
      if (earlier.empty() || http::iequals(name, "Set-Cookie")) {
        kind.add(name, value);
      } else {
        kind.set(name, earlier + ", " + std::string(value));
      }
    }
  }

  /// These are set before the handler, so that it can see them and an error drops them.
  [[nodiscard]] const Headers& about_body() const noexcept { return about_body_; }

  void before_head(const http::RequestHead& /*request*/, int status,
                   Headers& reply) const override {
    for (const auto [name, value] : others_) {
      if (http::iequals(name, "Vary")) {
        http::add_vary(reply, value);
      } else if (!http::iequals(name, "Set-Cookie")) {
        replace(reply, name, value);
      } else if (const auto cookies = reply.get_all(name);
                 std::ranges::count(cookies, value) == 0) {
        http::add_unchecked(reply, name, value);
      }
    }
    for (const auto [name, value] : caching_) {
      if (status < 400 || status == cacheable_error_) {
        replace(reply, name, value);
      } else {
        restrict_caching(reply, name, value);
      }
    }
  }

 private:
  static void replace(Headers& reply, std::string_view name, std::string_view value) {
    reply.remove(name);
    http::add_unchecked(reply, name, value);
  }

  static void restrict_caching(Headers& reply, std::string_view name, std::string_view directives) {
    std::string restrictions = http::cache_restrictions(directives);
    if (restrictions.empty()) return;
    const bool forbade_storing = reply.has_token(name, "no-store");
    replace(reply, name, restrictions);
    if (forbade_storing && !reply.has_token(name, "no-store"))
      replace(reply, name, restrictions += ", no-store");
  }

  Headers about_body_;
  Headers caching_;
  Headers others_;
  std::optional<int> cacheable_error_;
};

class RemoveFields final : public http::HeadHook {
 public:
  explicit RemoveFields(std::vector<std::string> names) noexcept : names_(std::move(names)) {}

  void before_head(const http::RequestHead& /*request*/, int /*status*/,
                   Headers& reply) const override {
    for (const std::string& name : names_) reply.remove(name);
  }

 private:
  std::vector<std::string> names_;
};

// Many frameworks read _ as -, so a client could otherwise slip its own past the route's.
bool has_lookalike(const Headers& headers, std::string_view name) noexcept {
  const auto fold = [](char letter) { return letter == '_' ? '-' : http::to_lower(letter); };
  for (const Headers::Field field : headers) {
    if (std::ranges::equal(field.name, name, {}, fold, fold)) return true;
  }
  return false;
}

Headers overlaid(const Headers& given, const Headers& own) {
  Headers result;
  http::RawFields::reserve_like(result, given);
  for (auto [name, value] : given) {
    if (!http::iequals(name, "Connection")) {
      if (!has_lookalike(own, name)) http::add_unchecked(result, name, value);
      continue;
    }
    // A proxy drops what Connection names, so a client could otherwise take the route's field off.
    std::string options;
    while (!value.empty()) {
      const std::string_view option = http::trimmed(http::take_until(value, ','));
      if (!own.contains(option)) (options += options.empty() ? "" : ", ") += option;
    }
    http::add_unchecked(result, name, options);
  }
  for (const auto [name, value] : own) http::add_unchecked(result, name, value);
  return result;
}

}  // namespace

Middleware reply_headers(const Headers& headers, std::optional<int> cacheable_error) {
  const auto fields = std::make_shared<SetFields>(headers, cacheable_error);
  if (fields->about_body().empty()) return server::Hooked{fields};
  return server::Hooked{fields, [fields](Request&, Response& response, Next next) {
                          for (const auto [name, value] : fields->about_body())
                            response.header(name, value);
                          next();
                        }};
}

Middleware remove_headers(std::vector<std::string> names) {
  for (const std::string& name : names) {
    if (!http::is_token(name))
      throw std::invalid_argument('"' + name + "\" is not a valid header name");
    if (frames_message(name) || is_one_of(name, {"Content-Type", "Date"}))
      throw std::invalid_argument("a reply cannot do without " + name);
  }
  return server::Hooked{std::make_shared<RemoveFields>(std::move(names))};
}

Middleware request_headers(const Headers& headers) {
  for (const auto [name, value] : headers) {
    if (http::iequals(name, "Host"))
      throw std::invalid_argument("Host cannot be set here; give the upstream a host instead");
    if (frames_message(name) || is_one_of(name, {"Expect", "X-Forwarded-For"}))
      throw std::invalid_argument(std::string(name) +
                                  " cannot be set, since Weft takes care of it");
  }
  return [own = std::make_shared<const Headers>(headers)](Request& request, Response&, Next next) {
    http::RequestContext::of(request).replace_headers(overlaid(request.headers(), *own), own);
    next();
  };
}

}  // namespace weft
