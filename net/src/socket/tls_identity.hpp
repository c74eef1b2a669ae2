#pragma once

#include <openssl/types.h>

#include "weft/net/tls.hpp"

namespace weft::net {

/// The names in a certificate.
TlsIdentity identity_of(const X509* certificate);

}  // namespace weft::net
