#include "client/signed_in.hpp"

#include "weft/http/syntax.hpp"
#include "weft/scheduler/task_local.hpp"

namespace weft::client {

bool signs_in_connection(const Headers& request) noexcept {
  for (const auto [name, value] : request) {
    if (!http::iequals(name, "Authorization") && !http::iequals(name, "Proxy-Authorization"))
      continue;
    const std::string_view credentials = http::trimmed(value);
    for (const std::string_view scheme : {"NTLM", "Negotiate", "Kerberos"}) {
      if (http::iequals(credentials.substr(0, scheme.size()), scheme)) return true;
    }
  }
  return false;
}

SignedIn* SignedIn::for_request(http::Attachment* owner, bool signs_in) {
  static const TaskLocal<SignedIn> of_task;
  if (!owner) return signs_in ? &of_task.get() : nullptr;
  Value* value = owner->find();
  if (!value && signs_in) value = &owner->offer(std::make_unique<SignedIn>());
  return static_cast<SignedIn*>(value);
}

std::shared_ptr<SignedIn::Entry> SignedIn::find(const Cluster& cluster, std::string_view user) {
  const std::scoped_lock lock(lock_);
  for (const std::shared_ptr<Entry>& entry : entries_) {
    if (entry->cluster.lock().get() == &cluster && entry->user == user) return entry;
  }
  return nullptr;
}

void SignedIn::keep(const std::shared_ptr<Entry>& entry) {
  const std::scoped_lock lock(lock_);
  std::erase_if(entries_, [&](const std::shared_ptr<Entry>& old) {
    return old->cluster.expired() ||
           (old->cluster.lock() == entry->cluster.lock() && old->user == entry->user);
  });
  constexpr std::size_t most = 64;
  if (entries_.size() == most) entries_.erase(entries_.begin());
  entries_.push_back(entry);
}

}  // namespace weft::client
