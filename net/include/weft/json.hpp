// JSON bodies, through Boost.JSON. Its headers are slow to compile, so weft/server.hpp leaves it
// out.
#pragma once

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <boost/mp11/algorithm.hpp>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"

namespace weft {
namespace detail {

/// Where in a document a value is. It lives on the stack, so only a failure spells it out.
struct JsonPlace {
  /// Throws the 400 for a value of another shape than the handler asked for.
  [[noreturn]] void reject(std::string_view cause) const;

  const JsonPlace* outer = nullptr;
  std::string_view member = {};  // Empty for an array's item.
  std::size_t index = 0;
};

template <class T>
T from_json(const boost::json::value& json, const JsonPlace& place);

// Boost.JSON 1.81 refuses an extra member or a missing optional one, and names none in its errors.
template <class T>
T struct_from_json(const boost::json::value& json, const JsonPlace& place) {
  if (!json.is_object()) place.reject("it must be an object");
  T result{};
  using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                           boost::describe::mod_inherited>;
  boost::mp11::mp_for_each<Members>([&](auto member) {
    using Member = std::remove_reference_t<decltype(result.*member.pointer)>;
    const JsonPlace inner{.outer = &place, .member = member.name};
    if (const boost::json::value* given = json.get_object().if_contains(member.name)) {
      result.*member.pointer = from_json<Member>(*given, inner);
    } else if (!boost::mp11::mp_similar<Member, std::optional<void>>::value) {
      inner.reject("it is missing");
    }
  });
  return result;
}

template <class T>
T from_json(const boost::json::value& json, const JsonPlace& place) {
  constexpr bool has_own_rule = requires { tag_invoke(boost::json::value_to_tag<T>(), json); };
  if constexpr (boost::mp11::mp_similar<T, std::optional<void>>::value) {
    return json.is_null() ? T() : T(from_json<typename T::value_type>(json, place));
  } else if constexpr (boost::mp11::mp_similar<T, std::vector<void>>::value) {
    if (!json.is_array()) place.reject("it must be an array");
    T items;
    for (const boost::json::value& item : json.get_array()) {
      items.push_back(
          from_json<typename T::value_type>(item, {.outer = &place, .index = items.size()}));
    }
    return items;
  } else if constexpr (boost::describe::has_describe_members<T>::value && !has_own_rule) {
    return struct_from_json<T>(json, place);
  } else {
    try {
      return boost::json::value_to<T>(json);
    } catch (const Error&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& cause) {
      place.reject(std::is_arithmetic_v<T> ? "it has the wrong type, or is out of range"
                                           : cause.what());
    }
  }
}

}  // namespace detail

/// Reads and parses the body. Bad JSON, or nesting deeper than 100, is an `Error` with status 400.
boost::json::value read_json(Request& request);

/// Also converts it, to a `BOOST_DESCRIBE_STRUCT` or whatever `boost::json::value_to` makes. A
/// mistyped member is a 400 too, as is a missing one that is not a `std::optional`.
template <class T>
T read_json(Request& request) {
  return detail::from_json<T>(read_json(request), {});
}

/// Sets the body and its type. Bytes that are not UTF-8 become U+FFFD.
void write_json(Response& response, const boost::json::value& document);

/// For whatever `boost::json::value_from` converts.
template <class T>
void write_json(Response& response, const T& value) {
  write_json(response, boost::json::value_from(value));
}

}  // namespace weft
