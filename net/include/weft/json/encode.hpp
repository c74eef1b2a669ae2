// Gives a C++ value to a `Writer`, in the form that `boost::json::value_from` would give it.
#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "weft/json/traits.hpp"
#include "weft/json/writer.hpp"

namespace weft::detail::json {

template <class T>
void encode(Writer& writer, const T& value);

/// `"name":`. An identifier needs no escapes.
template <class Member>
inline constexpr auto quoted_name = [] {
  constexpr std::string_view name = Member::name;
  std::array<char, name.size() + 3> text{'"'};
  std::ranges::copy(std::string_view("\":"), std::ranges::copy(name, text.begin() + 1).out);
  return text;
}();

template <class T>
void encode_arithmetic(Writer& writer, T value) {
  if constexpr (std::is_same_v<T, bool>) {
    value ? writer.put("true") : writer.put("false");
  } else if constexpr (std::is_floating_point_v<T>) {
    writer.write_number(value);
  } else {
    using Widest = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    writer.write_number(static_cast<Widest>(value));
  }
}

template <class T>
void encode_enum(Writer& writer, T value) {
  const char* name = boost::describe::enum_to_string(value, nullptr);
  name ? writer.write_string(name)
       : encode_arithmetic(writer, static_cast<std::underlying_type_t<T>>(value));
}

template <class T>
void encode_struct(Writer& writer, const T& value) {
  writer.put('{');
  boost::mp11::mp_for_each<Members<T>>([&]<class Member>(Member /*member*/) {
    writer.put({quoted_name<Member>.data(), quoted_name<Member>.size()});
    json::encode(writer, value.*Member::pointer);
    writer.put(',');
  });
  writer.close('}');
}

template <class T>
void encode_map(Writer& writer, const T& entries) {
  writer.put('{');
  for (const auto& [key, value] : entries) {
    writer.write_string(static_cast<boost::json::string_view>(key));
    writer.put(':');
    json::encode(writer, value);
    writer.put(',');
  }
  writer.close('}');
}

template <class T>
void encode_sequence(Writer& writer, const T& items) {
  // Named, since an iterator may give a proxy, as that of vector<bool> does.
  using Item = typename std::iterator_traits<decltype(std::begin(items))>::value_type;
  writer.put('[');
  for (auto&& item : items) {
    json::encode<Item>(writer, item);
    writer.put(',');
  }
  writer.close(']');
}

template <class T>
void encode_tuple(Writer& writer, const T& items) {
  writer.put('[');
  boost::mp11::mp_for_each<boost::mp11::mp_iota_c<std::tuple_size_v<T>>>([&](auto index) {
    using std::get;
    json::encode(writer, get<decltype(index)::value>(items));
    writer.put(',');
  });
  writer.close(']');
}

template <class T>
void encode(Writer& writer, const T& value) {
  namespace bj = boost::json;
  if constexpr (std::is_same_v<T, bj::value>) {
    writer.write_tree(value);
  } else if constexpr (HasOwnEncoder<T>) {
    bj::value tree;
    tag_invoke(bj::value_from_tag(), tree, value);
    writer.write_tree(tree);
  } else if constexpr (std::is_arithmetic_v<T>) {
    encode_arithmetic(writer, value);
  } else if constexpr (Optional<T>) {
    value ? json::encode(writer, *value) : writer.put("null");
  } else if constexpr (Variant<T>) {
    std::visit([&](const auto& alternative) { json::encode(writer, alternative); }, value);
  } else if constexpr (bj::is_null_like<T>::value) {
    writer.put("null");
  } else if constexpr (bj::is_string_like<T>::value) {
    writer.write_string(static_cast<bj::string_view>(value));
  } else if constexpr (std::is_same_v<T, bj::object> || bj::is_map_like<T>::value) {
    encode_map(writer, value);
  } else if constexpr (bj::is_sequence_like<T>::value) {
    encode_sequence(writer, value);
  } else if constexpr (bj::is_tuple_like<T>::value) {
    encode_tuple(writer, value);
  } else if constexpr (boost::describe::has_describe_members<T>::value) {
    encode_struct(writer, value);
  } else if constexpr (bj::is_described_enum<T>::value) {
    encode_enum(writer, value);
  } else {
    writer.write_tree(bj::value_from(value));
  }
}

}  // namespace weft::detail::json
