// What kind of JSON value a C++ type stands for, where Boost.JSON's own traits do not say.
#pragma once

#include <boost/describe.hpp>
#include <boost/json.hpp>
#include <boost/mp11/algorithm.hpp>
#include <concepts>
#include <optional>
#include <variant>

namespace weft::detail::json {

template <class T>
concept Optional = boost::mp11::mp_similar<T, std::optional<int>>::value;

template <class T>
concept Variant = boost::mp11::mp_similar<T, std::variant<int>>::value;

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                         boost::describe::mod_inherited>;

// Boost has overloads of tag_invoke for optionals and variants, which must not pass for a user's.
// These tie with them, so that a call resolves only to an overload that is more specific.
template <class T>
void tag_invoke(boost::json::try_value_to_tag<std::optional<T>>,
                const boost::json::value&) = delete;
template <class... Ts>
void tag_invoke(boost::json::try_value_to_tag<std::variant<Ts...>>,
                const boost::json::value&) = delete;
template <class T>
void tag_invoke(boost::json::value_from_tag, boost::json::value&, const std::optional<T>&) = delete;
template <class... Ts>
void tag_invoke(boost::json::value_from_tag, boost::json::value&,
                const std::variant<Ts...>&) = delete;

template <class T>
concept HasOwnDecoder = requires(const boost::json::value& json) {
  tag_invoke(boost::json::value_to_tag<T>(), json);
} || requires(const boost::json::value& json) {
  tag_invoke(boost::json::try_value_to_tag<T>(), json);
};

template <class T>
concept HasOwnEncoder = requires(boost::json::value& json, const T& value) {
  tag_invoke(boost::json::value_from_tag(), json, value);
};

}  // namespace weft::detail::json
