// Makes a C++ value from a `Reader`. Each function returns nothing after a mismatch.
#pragma once

#include <array>
#include <bitset>
#include <exception>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/http/error.hpp"
#include "weft/json/reader.hpp"
#include "weft/json/traits.hpp"

namespace weft::detail::json {

template <class T>
std::optional<T> decode(Reader& reader);

template <class T>
auto decode_into(std::optional<T>& result) {
  return [&result](Reader& reader) {
    std::optional<T> value = json::decode<T>(reader);
    if (value) result.emplace(std::move(*value));
    return value.has_value();
  };
}

inline std::nullopt_t mismatch(Reader& reader, std::string_view cause) {
  reader.skip();
  reader.reject(cause);
  return std::nullopt;
}

// A user's overload is called directly, since Boost 1.83 prefers its own for a variant.
template <class T>
T convert_tree(const boost::json::value& tree) {
  if constexpr (requires { tag_invoke(boost::json::value_to_tag<T>(), tree); }) {
    return tag_invoke(boost::json::value_to_tag<T>(), tree);
  } else if constexpr (HasOwnDecoder<T>) {
    return tag_invoke(boost::json::try_value_to_tag<T>(), tree).value();
  } else {
    return boost::json::value_to<T>(tree);
  }
}

template <class T>
std::optional<T> decode_with_boost(Reader& reader) {
  boost::json::value tree;
  if (!reader.read(tree)) return std::nullopt;
  if constexpr (std::is_same_v<T, boost::json::value>) {
    return std::optional<T>(std::in_place, std::move(tree));
  } else {
    try {
      return std::optional<T>(std::in_place, convert_tree<T>(tree));
    } catch (const Error& error) {
      if (!reader.is_in_variant()) throw;
      reader.reject(error.what());
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& cause) {
      // Boost's own texts end in the place in its source where they were thrown.
      const std::string_view text = cause.what();
      reader.reject(text.substr(0, text.find(" [")));
    }
    return std::nullopt;
  }
}

template <class T>
std::optional<T> decode_arithmetic(Reader& reader) {
  using Widest = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  constexpr bool is_narrowed = std::is_integral_v<T> && !std::is_same_v<T, bool>;
  std::conditional_t<is_narrowed, Widest, T> value{};
  if (!reader.read(value)) return std::nullopt;
  if constexpr (is_narrowed) {
    if (static_cast<T>(value) != value) {
      reader.reject_number();
      return std::nullopt;
    }
  }
  return static_cast<T>(value);
}

template <class T>
std::optional<T> decode_string(Reader& reader) {
  static_assert(!std::is_same_v<T, std::string_view>, "a view would outlive the parsed text");
  std::string_view text;
  if (!reader.read(text)) return std::nullopt;
  return std::optional<T>(std::in_place, boost::json::string_view(text));
}

template <class T>
std::optional<T> decode_enum(Reader& reader) {
  std::string_view name;
  if (!reader.read(name)) return std::nullopt;
  std::optional<T> result;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>([&](auto enumerator) {
    if (name == enumerator.name) result = enumerator.value;
  });
  if (!result) reader.reject("it is not one of the allowed names");
  return result;
}

template <class T>
std::optional<T> decode_optional(Reader& reader) {
  if (reader.is_null()) return std::optional<T>(std::in_place);
  auto value = json::decode<std::remove_const_t<typename T::value_type>>(reader);
  if (!value) return std::nullopt;
  return std::optional<T>(std::in_place, std::in_place, std::move(*value));
}

template <class T, std::size_t... index>
std::optional<T> decode_variant(Reader& reader, std::index_sequence<index...> /*indices*/) {
  static constexpr std::array<Reader::Alternative, sizeof...(index)> alternatives{
      [](Reader& attempt, void* variant) {
        auto value = json::decode<std::variant_alternative_t<index, T>>(attempt);
        if (!value) return false;
        static_cast<std::optional<T>*>(variant)->emplace(std::in_place_index<index>,
                                                         std::move(*value));
        return true;
      }...};
  std::optional<T> result;
  reader.read_variant(alternatives, &result);
  return result;
}

template <class T, class... Member>
std::optional<T> decode_struct(Reader& reader, boost::mp11::mp_list<Member...> /*members*/) {
  std::optional<T> result(std::in_place);
  std::bitset<sizeof...(Member)> given;
  [[maybe_unused]] const auto assign = [&]<class M>(M /*member*/, Reader& from) {
    auto& target = (*result).*M::pointer;
    given[boost::mp11::mp_find<boost::mp11::mp_list<Member...>, M>::value] = true;
    auto value = json::decode<std::remove_reference_t<decltype(target)>>(from);
    if (value) target = std::move(*value);
    return value.has_value();
  };
  bool fits = reader.read_object([&]([[maybe_unused]] std::string_view name, Reader& from) {
    bool assigned = false;
    const bool is_member =
        ((name == Member::name && (assigned = assign(Member(), from), true)) || ...);
    if (is_member) return assigned;
    from.skip();
    return !from.wants_exact_members();
  });
  std::size_t index = 0;
  boost::mp11::mp_for_each<boost::mp11::mp_list<Member...>>([&](auto member) {
    using Type = std::remove_reference_t<decltype((*result).*member.pointer)>;
    if (!given[index++] && fits && (!Optional<Type> || reader.wants_exact_members()))
      fits = reader.reject_missing(member.name);
  });
  if (!fits) result.reset();
  return result;
}

template <class T>
std::optional<T> decode_map(Reader& reader) {
  using Entry = std::iter_value_t<decltype(std::begin(std::declval<T&>()))>;
  std::optional<T> result(std::in_place);
  const bool fits = reader.read_object([&](std::string_view name, Reader& from) {
    std::remove_const_t<typename Entry::first_type> key{boost::json::string_view(name)};
    auto value = json::decode<typename Entry::second_type>(from);
    if (!value) return false;
    if constexpr (requires { result->erase(key); }) result->erase(key);  // The last one counts.
    result->emplace(Entry(std::move(key), std::move(*value)));
    return true;
  });
  if (!fits) result.reset();
  return result;
}

template <class T>
std::optional<T> decode_sequence(Reader& reader) {
  using Item = std::iter_value_t<decltype(std::begin(std::declval<T&>()))>;
  std::optional<T> result(std::in_place);
  const bool fits = reader.read_array([&](Reader& from) {
    auto item = json::decode<Item>(from);
    if (!item) return false;
    if constexpr (requires { result->push_back(std::move(*item)); }) {
      result->push_back(std::move(*item));
    } else {
      result->insert(result->end(), std::move(*item));
    }
    return true;
  });
  if (!fits) result.reset();
  return result;
}

template <class T>
std::optional<T> decode_fixed_array(Reader& reader) {
  std::optional<T> result(std::in_place);
  const bool fits = reader.read_array(std::tuple_size_v<T>, [&](std::size_t index, Reader& from) {
    auto item = json::decode<std::tuple_element_t<0, T>>(from);
    if (item) *std::next(std::begin(*result), index) = std::move(*item);
    return item.has_value();
  });
  if (!fits) result.reset();
  return result;
}

template <class T, std::size_t... index>
std::optional<T> decode_tuple(Reader& reader, std::index_sequence<index...> /*indices*/) {
  std::tuple<std::optional<std::remove_const_t<std::tuple_element_t<index, T>>>...> items;
  const bool fits = reader.read_array(sizeof...(index), [&](std::size_t place, Reader& from) {
    return ((place == index && json::decode_into(std::get<index>(items))(from)) || ...);
  });
  if (!fits) return std::nullopt;
  return std::optional<T>(std::in_place, std::move(*std::get<index>(items))...);
}

template <class T>
std::optional<T> decode(Reader& reader) {
  namespace bj = boost::json;
  using Trees = boost::mp11::mp_list<bj::value, bj::object, bj::array>;
  if constexpr (HasOwnDecoder<T> || boost::mp11::mp_contains<Trees, T>::value) {
    return decode_with_boost<T>(reader);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return decode_arithmetic<T>(reader);
  } else if constexpr (Optional<T>) {
    return decode_optional<T>(reader);
  } else if constexpr (Variant<T>) {
    return decode_variant<T>(reader, std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (boost::describe::has_describe_members<T>::value) {
    return decode_struct<T>(reader, boost::mp11::mp_rename<Members<T>, boost::mp11::mp_list>());
  } else if constexpr (bj::is_null_like<T>::value) {
    if (!reader.is_null()) return mismatch(reader, "it must be null");
    return std::optional<T>(std::in_place);
  } else if constexpr (bj::is_string_like<T>::value) {
    return decode_string<T>(reader);
  } else if constexpr (bj::is_map_like<T>::value) {
    return decode_map<T>(reader);
  } else if constexpr (bj::is_sequence_like<T>::value && bj::is_tuple_like<T>::value) {
    return decode_fixed_array<T>(reader);
  } else if constexpr (bj::is_sequence_like<T>::value) {
    return decode_sequence<T>(reader);
  } else if constexpr (bj::is_tuple_like<T>::value) {
    return decode_tuple<T>(reader, std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (bj::is_described_enum<T>::value) {
    return decode_enum<T>(reader);
  } else {
    return decode_with_boost<T>(reader);
  }
}

}  // namespace weft::detail::json
