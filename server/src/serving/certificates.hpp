#pragma once

#include <mutex>
#include <optional>

#include "serving/file_watch.hpp"
#include "weft/net/tls.hpp"

namespace weft::server {

/// The server's TLS context, which follows its files. Open connections keep the one that they had.
class Certificates {
 public:
  /// Throws `std::runtime_error`.
  explicit Certificates(const net::TlsFiles& files);

  /// Any task may call it.
  [[nodiscard]] net::TlsContext current() const;
  /// For one task, now and then. Files that do not fit together leave the old context in place.
  void follow_files() noexcept;

 private:
  const net::TlsFiles files_;
  FileWatch watch_;
  mutable std::mutex lock_;  // Guards the rest.
  net::TlsContext context_;
};

}  // namespace weft::server
