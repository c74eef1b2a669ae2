// TLS 1.2 and 1.3, on OpenSSL.
#pragma once

#include <chrono>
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

/// A server's certificate, with its chain and its key, as they were when it was made.
class TlsCertificate {
 public:
  /// Throws `std::runtime_error` with a message that names the file at fault.
  TlsCertificate(const std::filesystem::path& certificate, const std::filesystem::path& key);

  /// Its DNS names in lower case, or without any its common name.
  [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }
  [[nodiscard]] std::chrono::sys_seconds not_before() const noexcept { return not_before_; }
  [[nodiscard]] std::chrono::sys_seconds not_after() const noexcept { return not_after_; }

  /// A context that only holds the three.
  [[nodiscard]] ssl_ctx_st* native() const noexcept { return native_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> native_;
  std::vector<std::string> names_;
  std::chrono::sys_seconds not_before_;
  std::chrono::sys_seconds not_after_;
};

/// The CAs that a server accepts clients of, as they were when it was made.
class TlsAuthorities {
 public:
  /// Throws `std::runtime_error`.
  explicit TlsAuthorities(const std::filesystem::path& file);

  /// A context that only holds them.
  [[nodiscard]] ssl_ctx_st* native() const noexcept { return native_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> native_;
};

/// Keys and rules for any number of connections. Making one reads files, and throws
/// `std::runtime_error` with a message that names the one at fault.
class TlsContext {
 public:
  /// With `files.ca`, each client must show a certificate that it has signed.
  static TlsContext for_server(const TlsFiles& files);
  /// A client gets the certificate that has the name it asks for, or else a wildcard that covers
  /// the name, or else the first.
  static TlsContext for_server(std::vector<TlsCertificate> certificates,
                               const std::optional<TlsAuthorities>& client_ca);
  /// Without `files.ca` it trusts the system's roots. A certificate is optional.
  static TlsContext for_client(const TlsFiles& files, bool http2);

  [[nodiscard]] ssl_ctx_st* native() const noexcept { return native_.get(); }

 private:
  explicit TlsContext(bool server);

  std::shared_ptr<ssl_ctx_st> native_;
};

}  // namespace weft::net
