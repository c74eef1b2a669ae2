#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/dynamic_message.h>

#include <map>
#include <memory>
#include <string>

#include "weft/rpc/service.hpp"

namespace weft::server {

/// Every service on the port, by its full name.
using ServiceCatalog = std::map<std::string, const google::protobuf::ServiceDescriptor*>;

/// A service whose .proto file is read at run time, into a pool of its own. Generated code would
/// go into the process's pool, and abort a program that has the same file from elsewhere.
class DescribedService : public rpc::Service {
 public:
  [[nodiscard]] const google::protobuf::ServiceDescriptor& descriptor() const final {
    return *service_;
  }

 protected:
  DescribedService(const std::string& file_name, const std::string& source);

  /// The messages of its first method.
  std::unique_ptr<rpc::Message> new_request();
  std::unique_ptr<rpc::Message> new_reply();

 private:
  google::protobuf::DescriptorPool pool_;
  google::protobuf::DynamicMessageFactory factory_;
  const google::protobuf::ServiceDescriptor* service_;
};

/// One field of such a message.
class Field {
 public:
  Field(rpc::Message& message, const std::string& name)
      : message_(message),
        access_(*message.GetReflection()),
        field_(message.GetDescriptor()->FindFieldByName(name)) {}

  [[nodiscard]] bool is_set() const { return access_.HasField(message_, field_); }
  [[nodiscard]] std::string text() const { return access_.GetString(message_, field_); }
  [[nodiscard]] int number() const { return access_.GetInt32(message_, field_); }

  // Each of these adds to a repeated field.
  [[nodiscard]] rpc::Message& inner() const;
  void put(const std::string& value) const;
  void put(int value) const;

 private:
  rpc::Message& message_;
  const google::protobuf::Reflection& access_;
  const google::protobuf::FieldDescriptor* field_;
};

}  // namespace weft::server
