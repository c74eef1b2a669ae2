#include "rpc/described_service.hpp"

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace weft::server {

DescribedService::DescribedService(const std::string& file_name, const std::string& source) {
  google::protobuf::io::ArrayInputStream bytes(source.data(), static_cast<int>(source.size()));
  google::protobuf::io::Tokenizer tokens(&bytes, nullptr);
  google::protobuf::FileDescriptorProto file;
  google::protobuf::compiler::Parser().Parse(&tokens, &file);
  file.set_name(file_name);
  service_ = pool_.BuildFile(file)->service(0);
}

std::unique_ptr<rpc::Message> DescribedService::new_request() {
  return std::unique_ptr<rpc::Message>(
      factory_.GetPrototype(service_->method(0)->input_type())->New());
}

std::unique_ptr<rpc::Message> DescribedService::new_reply() {
  return std::unique_ptr<rpc::Message>(
      factory_.GetPrototype(service_->method(0)->output_type())->New());
}

rpc::Message& Field::inner() const {
  return field_->is_repeated() ? *access_.AddMessage(&message_, field_)
                               : *access_.MutableMessage(&message_, field_);
}

void Field::put(const std::string& value) const {
  field_->is_repeated() ? access_.AddString(&message_, field_, value)
                        : access_.SetString(&message_, field_, value);
}

void Field::put(int value) const {
  if (field_->enum_type()) return access_.SetEnumValue(&message_, field_, value);
  field_->is_repeated() ? access_.AddInt32(&message_, field_, value)
                        : access_.SetInt32(&message_, field_, value);
}

}  // namespace weft::server
