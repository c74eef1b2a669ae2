#pragma once

namespace google::protobuf {
class Message;
}

namespace weft::rpc {

using Message = google::protobuf::Message;

}  // namespace weft::rpc
