#pragma once

#include <vector>

#include "weft/net/tls.hpp"

namespace weft::net {

/// Makes `context` answer each client with the certificate for the name that it asks for (SNI), and
/// resume a session only under the name that it began with. The first certificate is the default.
void select_certificate_by_name(ssl_ctx_st* context, std::vector<TlsCertificate> certificates);

}  // namespace weft::net
