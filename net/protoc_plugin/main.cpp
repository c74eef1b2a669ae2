// protoc-gen-weft: for NAME.proto it writes NAME.weft.h, with a base class and a client for each
// service.
#include <google/protobuf/compiler/code_generator.h>
#include <google/protobuf/compiler/cpp/names.h>
#include <google/protobuf/compiler/plugin.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/printer.h>
#include <google/protobuf/io/zero_copy_stream.h>

#include <array>
#include <map>
#include <memory>
#include <string>

#include "names.hpp"

namespace {

namespace protobuf = google::protobuf;
namespace cpp = protobuf::compiler::cpp;
using Variables = std::map<std::string, std::string>;

/// The code for one kind of method.
struct Shape {
  const char* signature;
  const char* dispatch;
  const char* client;
};

constexpr const char* streaming_client =
    "::weft::rpc::Stream<$In$, $Out$> $name$(const ::weft::rpc::CallOptions& options = {}) const "
    "{\n"
    "  return ::weft::rpc::Stream<$In$, $Out$>(::weft::rpc::Client::open(\"$path$\", nullptr, "
    "options));\n}\n";

// Unary, server streaming, client streaming, and both.
constexpr std::array<Shape, 4> shapes{{
    {"$Out$ $name$(::weft::rpc::Context&, const $In$&)",
     "return context.write_only(this->$name$(context, "
     "::weft::rpc::Service::only_message<$In$>(context)));\n",
     "$Out$ $name$(const $In$& request, const ::weft::rpc::CallOptions& options = {}) const {\n"
     "  return ::weft::rpc::Client::unary<$Out$>(\"$path$\", request, options);\n}\n"},
    {"void $name$(::weft::rpc::Context&, const $In$&, ::weft::rpc::Writer<$Out$>&)",
     "::weft::rpc::Writer<$Out$> writer(context);\n"
     "return this->$name$(context, ::weft::rpc::Service::only_message<$In$>(context), writer);\n",
     "::weft::rpc::Stream<$In$, $Out$> $name$(const $In$& request, const ::weft::rpc::CallOptions& "
     "options = {}) const {\n"
     "  return ::weft::rpc::Stream<$In$, $Out$>(::weft::rpc::Client::open(\"$path$\", &request, "
     "options));\n}\n"},
    {"$Out$ $name$(::weft::rpc::Context&, ::weft::rpc::Reader<$In$>&)",
     "::weft::rpc::Reader<$In$> reader(context);\n"
     "return context.write_only(this->$name$(context, reader));\n",
     streaming_client},
    {"void $name$(::weft::rpc::Context&, ::weft::rpc::Reader<$In$>&, ::weft::rpc::Writer<$Out$>&)",
     "::weft::rpc::Reader<$In$> reader(context);\n"
     "::weft::rpc::Writer<$Out$> writer(context);\n"
     "return this->$name$(context, reader, writer);\n",
     streaming_client},
}};

template <class Print>
void for_each_method(const protobuf::ServiceDescriptor& service, Print print) {
  for (int index = 0; index < service.method_count(); ++index) {
    const protobuf::MethodDescriptor& method = *service.method(index);
    print(Variables{{"index", std::to_string(index)},
                    {"name", weft::protoc::name_of(method)},
                    {"path",
                     '/' + std::string(service.full_name()) + '/' + std::string(method.name())},
                    {"In", cpp::QualifiedClassName(method.input_type())},
                    {"Out", cpp::QualifiedClassName(method.output_type())}},
          shapes.at((method.client_streaming() ? 2 : 0) + (method.server_streaming() ? 1 : 0)));
  }
}

void print_indented(protobuf::io::Printer& out, int depth, const Variables& variables,
                    const std::string& text) {
  for (int level = 0; level < depth; ++level) out.Indent();
  out.Print(variables, text.c_str());
  for (int level = 0; level < depth; ++level) out.Outdent();
}

void print_service(const protobuf::ServiceDescriptor& service, protobuf::io::Printer& out) {
  out.Print("\nstruct $name$ {\n  class Service : public ::weft::rpc::Service {\n   public:\n",
            "name", weft::protoc::name_of(service));
  for_each_method(service, [&](const Variables& method, const Shape& shape) {
    print_indented(out, 2, method,
                   std::string("virtual ") + shape.signature +
                       " {\n  throw ::weft::Error(::weft::Code::unimplemented, \"$path$ is not "
                       "implemented\");\n}\n");
  });
  out.Print(
      "\n    const ::google::protobuf::ServiceDescriptor& descriptor() const final {\n"
      "      return ::weft::rpc::Service::descriptor_named(\"$name$\");\n    }\n"
      "    void dispatch(int method, [[maybe_unused]] ::weft::rpc::Context& context) final {\n"
      "      switch (method) {\n",
      "name", service.full_name());
  for_each_method(service, [&](const Variables& method, const Shape& shape) {
    print_indented(out, 4, method, "case $index$: {\n");
    print_indented(out, 5, method, shape.dispatch);
    print_indented(out, 4, method, "}\n");
  });
  out.Print(
      "      }\n    }\n  };\n\n  class Client : public ::weft::rpc::Client {\n   public:\n"
      "    using ::weft::rpc::Client::Client;\n");
  for_each_method(service, [&](const Variables& method, const Shape& shape) {
    print_indented(out, 2, method, shape.client);
  });
  out.Print("  };\n};\n");
}

class Generator final : public protobuf::compiler::CodeGenerator {
 public:
  [[nodiscard]] std::uint64_t GetSupportedFeatures() const override {
    return FEATURE_PROTO3_OPTIONAL;
  }

  bool Generate(const protobuf::FileDescriptor* file, const std::string& /*parameter*/,
                protobuf::compiler::GeneratorContext* context, std::string* error) const override {
    const bool is_lite = file->options().optimize_for() == protobuf::FileOptions::LITE_RUNTIME;
    if (file->service_count() > 0 && (is_lite || file->options().cc_generic_services())) {
      *error = "a service can have neither optimize_for = LITE_RUNTIME nor cc_generic_services";
      return false;
    }
    const std::string stem = cpp::StripProto(file->name());
    const std::unique_ptr<protobuf::io::ZeroCopyOutputStream> header(
        context->Open(stem + ".weft.h"));
    protobuf::io::Printer out(header.get(), '$');
    out.Print(
        "// Generated by protoc-gen-weft from $file$. Do not edit.\n"
        "#pragma once\n\n#include <weft/rpc.hpp>\n\n#include \"$stem$.pb.h\"\n",
        "file", file->name(), "stem", stem);
    const std::string scope = weft::protoc::namespace_of(*file, *error);
    if (!scope.empty()) out.Print("\nnamespace $scope$ {\n", "scope", scope);
    for (int index = 0; index < file->service_count(); ++index)
      print_service(*file->service(index), out);
    if (!scope.empty()) out.Print("\n}  // namespace $scope$\n", "scope", scope);
    return error->empty();
  }
};

}  // namespace

int main(int argc, char** argv) {
  const Generator generator;
  return protobuf::compiler::PluginMain(argc, argv, &generator);
}
