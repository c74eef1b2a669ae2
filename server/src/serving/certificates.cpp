#include "serving/certificates.hpp"

#include "weft/metrics/log.hpp"

namespace weft::server {

Certificates::Certificates(const net::TlsFiles& files)
    : files_(files),
      watch_({files.certificate, files.key, files.ca}),
      context_(net::TlsContext::for_server(files)) {}

net::TlsContext Certificates::current() const {
  const std::scoped_lock lock(lock_);
  return context_;
}

void Certificates::follow_files() noexcept {
  try {
    if (!watch_.changed()) return;
    net::TlsContext fresh = net::TlsContext::for_server(files_);
    {
      const std::scoped_lock lock(lock_);
      std::swap(context_, fresh);
    }
    logger().info("the TLS files were read again");
  } catch (const std::exception& error) {
    logger().error("the old TLS certificate stays in use: ", error.what());
  }
}

}  // namespace weft::server
