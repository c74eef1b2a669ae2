// The server's side of an RPC. `Routes::add` serves a service.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weft/http/request.hpp"
#include "weft/http/response.hpp"
#include "weft/rpc/message.hpp"

namespace google::protobuf {
class ServiceDescriptor;
}

namespace weft::rpc {

/// One call, until its method returns. One task may read while another writes.
class Context {
 public:
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// For the peer, the logger, and what middleware has set.
  [[nodiscard]] Request& request() const noexcept { return request_; }

  /// These take any bytes under a name that ends in `-bin`.
  [[nodiscard]] std::optional<std::string> metadata(std::string_view name) const;
  /// It goes before the first message.
  virtual void add_metadata(std::string_view name, std::string_view value) = 0;
  /// It goes with the status, whichever that is.
  virtual void add_trailer(std::string_view name, std::string_view value) = 0;
  /// Sends the metadata now, so that a caller knows that its stream has begun.
  virtual void send_metadata() = 0;

  /// Whether the next replies are compressed, if the caller accepts gzip. A stream needs it on
  /// before its first message, and may then switch it for each.
  void compress(bool wanted = true) { set_compression(wanted); }
  /// Of the message that was read last.
  [[nodiscard]] virtual bool was_compressed() const noexcept = 0;

  // For generated code.

  /// False at the end of the caller's messages.
  virtual bool read(Message& message) = 0;
  virtual void read_only(Message& message) = 0;
  virtual void write(const Message& message) = 0;
  virtual void write_only(const Message& message) = 0;

 protected:
  explicit Context(Request& request) noexcept : request_(request) {}
  ~Context() = default;

 private:
  virtual void set_compression(bool wanted) = 0;

  Request& request_;
};

/// The caller's stream of messages.
template <class T>
class Reader {
 public:
  explicit Reader(Context& context) noexcept : context_(context) {}

  /// Waits for the next one. Empty once the caller has finished. Throws `Cancelled`, and an `Error`
  /// for a message that is corrupt or too large.
  std::optional<T> read() {
    std::optional<T> message(std::in_place);
    if (!context_.read(*message)) message.reset();
    return message;
  }

 private:
  Context& context_;
};

/// The stream of replies.
template <class T>
class Writer {
 public:
  explicit Writer(Context& context) noexcept : context_(context) {}

  /// Waits while the caller is behind. Throws `Cancelled`.
  void write(const T& message) { context_.write(message); }

 private:
  Context& context_;
};

/// The base of generated services. Methods run in many tasks at once, and fail by throwing an
/// `Error`.
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  virtual ~Service() = default;

  [[nodiscard]] virtual const google::protobuf::ServiceDescriptor& descriptor() const = 0;
  /// Runs the method that has this index in the descriptor.
  virtual void dispatch(int method, Context& context) = 0;

 protected:
  /// For a service whose generated code is linked in.
  static const google::protobuf::ServiceDescriptor& descriptor_named(const std::string& name);

  template <class T>
  static T only_message(Context& context) {
    T message;
    context.read_only(message);
    return message;
  }
};

}  // namespace weft::rpc
