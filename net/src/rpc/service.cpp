#include "weft/rpc/service.hpp"

#include <google/protobuf/descriptor.h>

#include "weft/rpc/metadata.hpp"

namespace weft::rpc {

const google::protobuf::ServiceDescriptor& Service::descriptor_named(const std::string& name) {
  const auto* found = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  if (!found) throw std::logic_error("the .pb.cc file that declares " + name + " is not linked in");
  return *found;
}

std::optional<std::string> Context::metadata(std::string_view name) const {
  return find_metadata(request_.headers(), name);
}

}  // namespace weft::rpc
