// TLS 1.2 and 1.3, on OpenSSL.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct ssl_ctx_st;

namespace weft::net {

/// PEM files. `certificate` is one's own followed by its chain, and `ca` is whom to trust.
struct TlsFiles {
  std::filesystem::path certificate = {};
  std::filesystem::path key = {};
  std::filesystem::path ca = {};
};

/// From a certificate that has been verified.
struct TlsIdentity {
  /// As in RFC 2253: `CN=billing,O=Shop`.
  std::string subject;
  std::string common_name;
  std::vector<std::string> dns_names;
  /// A SPIFFE id is one of these.
  std::vector<std::string> uris;
};

/// What a handshake has settled.
struct TlsInfo {
  /// `TLSv1.3`, say.
  std::string_view version;
  bool resumed = false;
  bool chose_http2 = false;
  /// Empty if the peer showed no certificate.
  std::optional<TlsIdentity> peer;
};

/// Keys and rules for any number of connections. Making one reads files, and throws
/// `std::runtime_error` with a message that names the one at fault.
class TlsContext {
 public:
  /// With `files.ca`, each client must show a certificate that it has signed.
  static TlsContext for_server(const TlsFiles& files);
  /// Without `files.ca` it trusts the system's roots. A certificate is optional.
  static TlsContext for_client(const TlsFiles& files, bool http2);

  [[nodiscard]] ssl_ctx_st* native() const noexcept { return native_.get(); }

 private:
  TlsContext(bool server, const TlsFiles& files);

  std::shared_ptr<ssl_ctx_st> native_;
};

}  // namespace weft::net
