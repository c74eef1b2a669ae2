#include "rpc/reflection.hpp"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <vector>

namespace weft::server {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FieldDescriptor;
using google::protobuf::FileDescriptor;

constexpr const char* reflection_source = R"(
service ServerReflection {
  rpc ServerReflectionInfo(stream ServerReflectionRequest) returns (stream ServerReflectionResponse);
}
message ServerReflectionRequest {
  string host = 1;
  oneof message_request {
    string file_by_filename = 3;
    string file_containing_symbol = 4;
    ExtensionRequest file_containing_extension = 5;
    string all_extension_numbers_of_type = 6;
    string list_services = 7;
  }
}
message ServerReflectionResponse {
  string valid_host = 1;
  ServerReflectionRequest original_request = 2;
  oneof message_response {
    FileDescriptorResponse file_descriptor_response = 4;
    ExtensionNumberResponse all_extension_numbers_response = 5;
    ListServiceResponse list_services_response = 6;
    ErrorResponse error_response = 7;
  }
}
message ExtensionRequest { string containing_type = 1; int32 extension_number = 2; }
message FileDescriptorResponse { repeated bytes file_descriptor_proto = 1; }
message ExtensionNumberResponse { string base_type_name = 1; repeated int32 extension_number = 2; }
message ListServiceResponse { repeated ServiceResponse service = 1; }
message ServiceResponse { string name = 1; }
message ErrorResponse { int32 error_code = 1; string error_message = 2; })";

const FileDescriptor* file_asked_for(rpc::Message& request, const DescriptorPool& pool) {
  if (const Field name(request, "file_by_filename"); name.is_set())
    return pool.FindFileByName(name.text());
  if (const Field symbol(request, "file_containing_symbol"); symbol.is_set()) {
    return pool.FindFileContainingSymbol(symbol.text());
  }
  const Field extension(request, "file_containing_extension");
  if (!extension.is_set()) return nullptr;
  const auto* type = pool.FindMessageTypeByName(Field(extension.inner(), "containing_type").text());
  const FieldDescriptor* found =
      type ? pool.FindExtensionByNumber(type, Field(extension.inner(), "extension_number").number())
           : nullptr;
  return found ? found->file() : nullptr;
}

// It comes first, and then all that it imports.
void put_file(const FileDescriptor& asked_for, rpc::Message& reply) {
  const Field out(Field(reply, "file_descriptor_response").inner(), "file_descriptor_proto");
  std::vector<const FileDescriptor*> files{&asked_for};
  for (std::size_t done = 0; done < files.size(); ++done) {
    const FileDescriptor& file = *files[done];
    google::protobuf::FileDescriptorProto copy;
    file.CopyTo(&copy);
    file.CopyJsonNameTo(&copy);
    out.put(copy.SerializeAsString());
    for (int index = 0; index < file.dependency_count(); ++index) {
      if (std::ranges::find(files, file.dependency(index)) == files.end())
        files.push_back(file.dependency(index));
    }
  }
}

bool put_extension_numbers(const std::string& name, const DescriptorPool& pool,
                           rpc::Message& reply) {
  const auto* type = pool.FindMessageTypeByName(name);
  if (!type) return false;
  rpc::Message& numbers = Field(reply, "all_extension_numbers_response").inner();
  Field(numbers, "base_type_name").put(name);
  std::vector<const FieldDescriptor*> extensions;
  pool.FindAllExtensions(type, &extensions);
  for (const FieldDescriptor* extension : extensions)
    Field(numbers, "extension_number").put(extension->number());
  return true;
}

}  // namespace

ReflectionService::ReflectionService(std::shared_ptr<const ServiceCatalog> catalog,
                                     const std::string& version)
    : DescribedService(
          "grpc/reflection/" + version + "/reflection.proto",
          "syntax = 'proto3'; package grpc.reflection." + version + ';' + reflection_source),
      catalog_(std::move(catalog)) {}

void ReflectionService::dispatch(int /*method*/, rpc::Context& context) {
  context.request().cancel_at_drain();  // A client may keep the stream open for later questions.
  for (const std::unique_ptr<rpc::Message> request = new_request(); context.read(*request);) {
    const std::unique_ptr<rpc::Message> reply = new_reply();
    Field(*reply, "valid_host").put(Field(*request, "host").text());
    Field(*reply, "original_request").inner().CopyFrom(*request);
    if (!answer(*request, *reply)) {
      rpc::Message& error = Field(*reply, "error_response").inner();
      Field(error, "error_code").put(static_cast<int>(Code::not_found));
      Field(error, "error_message").put("no such file, symbol or extension");
    }
    context.write(*reply);
  }
}

bool ReflectionService::answer(rpc::Message& request, rpc::Message& reply) const {
  if (Field(request, "list_services").is_set()) {
    const Field list(Field(reply, "list_services_response").inner(), "service");
    for (const auto& [name, service] : *catalog_) Field(list.inner(), "name").put(name);
    return true;
  }
  const Field type(request, "all_extension_numbers_of_type");
  return std::ranges::any_of(*catalog_, [&](const auto& entry) {
    const DescriptorPool& pool = *entry.second->file()->pool();
    if (type.is_set()) return put_extension_numbers(type.text(), pool, reply);
    const FileDescriptor* file = file_asked_for(request, pool);
    if (file) put_file(*file, reply);
    return file != nullptr;
  });
}

}  // namespace weft::server
