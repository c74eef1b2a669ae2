#include "socket/tls_identity.hpp"

#include <openssl/x509v3.h>

#include <algorithm>

namespace weft::net {
namespace {

std::string text_of(const ASN1_STRING* string) {
  unsigned char* utf8 = nullptr;
  const int size = ASN1_STRING_to_UTF8(&utf8, string);
  std::string text(reinterpret_cast<const char*>(utf8), std::max(size, 0));
  OPENSSL_free(utf8);
  return text;
}

}  // namespace

TlsIdentity identity_of(const X509* certificate) {
  TlsIdentity identity;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const std::unique_ptr<BIO, decltype(&BIO_free)> printed(BIO_new(BIO_s_mem()), BIO_free);
  X509_NAME_print_ex(printed.get(), subject, 0, XN_FLAG_RFC2253);
  char* text = nullptr;
  const long size = BIO_get_mem_data(printed.get(), &text);
  identity.subject.assign(text, std::max(size, 0L));
  if (const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); index >= 0) {
    identity.common_name = text_of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  }

  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (name->type == GEN_DNS) identity.dns_names.push_back(text_of(name->d.ia5));
    if (name->type == GEN_URI) identity.uris.push_back(text_of(name->d.ia5));
  }
  return identity;
}

}  // namespace weft::net
