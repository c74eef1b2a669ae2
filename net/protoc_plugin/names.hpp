// The C++ names of what a .proto file declares.
#pragma once

#include <google/protobuf/compiler/cpp/names.h>
#include <google/protobuf/descriptor.h>

#include <sstream>
#include <string>
#include <string_view>

namespace weft::protoc {

inline bool is_among(std::string_view words, const std::string& name) {
  return words.find(' ' + name + ' ') != std::string_view::npos;
}

inline bool is_keyword(const std::string& name) {
  return is_among(
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t"
      " char16_t char32_t class co_await co_return co_yield compl concept const const_cast"
      " consteval constexpr constinit continue decltype default delete do double dynamic_cast else"
      " enum explicit export extern false float for friend goto if inline int long mutable"
      " namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
      " register reinterpret_cast requires return short signed sizeof static static_assert"
      " static_cast struct switch template this thread_local throw true try typedef typeid typename"
      " typeof union unsigned using virtual void volatile wchar_t while xor xor_eq ",
      name);
}

/// By C++, by a common macro, or by the generated classes.
inline bool is_taken(const std::string& name) {
  return is_keyword(name) || is_among(" EOF NULL assert errno linux offsetof unix ", name) ||
         is_among(" Client Service descriptor dispatch ", name);
}

/// A name that is taken gets a `_`, or as many as set it apart from the other methods.
inline std::string name_of(const google::protobuf::MethodDescriptor& method) {
  std::string name(method.name());
  if (!is_taken(name)) return name;
  while (method.service()->FindMethodByName(name)) name += '_';
  return name;
}

inline std::string name_of(const google::protobuf::ServiceDescriptor& service) {
  std::string name(service.name());
  const google::protobuf::FileDescriptor& file = *service.file();
  const bool is_namespace = file.package().empty() && is_among(" absl google std weft ", name);
  if (!is_taken(name) && !is_namespace) return name;
  while (file.FindServiceByName(name) || file.FindMessageTypeByName(name)) name += '_';
  return name;
}

/// The namespace that protoc gives the file's messages. Sets `error` if that cannot compile.
inline std::string namespace_of(const google::protobuf::FileDescriptor& file,
                                [[maybe_unused]] std::string& error) {
  if (file.package().empty()) return {};
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  return google::protobuf::compiler::cpp::Namespace(&file).substr(2);
#else
  std::string scope;
  std::istringstream parts(file.package());
  for (std::string part; std::getline(parts, part, '.');) {
    if (is_keyword(part) && part != "typeof") {  // That one is a keyword only to GNU C++.
      error = "the package's name holds the C++ keyword \"" + part +
              "\", which this protoc does not escape; rename it, or use a newer protobuf";
    }
    (scope += scope.empty() ? "" : "::") += part;
  }
  return scope;
#endif
}

}  // namespace weft::protoc
