// NTLM and Negotiate sign in a connection rather than a request, so whoever used it next would
// act as that user.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "client/cluster.hpp"
#include "weft/http/attachment.hpp"

namespace weft::client {

bool signs_in_connection(const Headers& request) noexcept;

/// The connections of one owner: a proxy's client's connection, or a task.
class SignedIn final : public http::Attachment::Value {
 public:
  struct Entry {
    Entry(const std::shared_ptr<Cluster>& of, std::string for_user, std::shared_ptr<Backend> at)
        : cluster(of), user(std::move(for_user)), backend(std::move(at)), connections(*backend) {}

    const std::weak_ptr<Cluster> cluster;
    const std::string user;
    const std::shared_ptr<Backend> backend;
    Connections connections;
  };

  /// Null for a request that may use the shared connections. Without an `owner`, only one that
  /// `signs_in` gets the task's, since one task may call for many users.
  static SignedIn* for_request(http::Attachment* owner, bool signs_in);

  std::shared_ptr<Entry> find(const Cluster& cluster, std::string_view user);
  /// It replaces that user's earlier one for the cluster, or the oldest of too many.
  void keep(const std::shared_ptr<Entry>& entry);

 private:
  std::mutex lock_;  // Guards the rest.
  std::vector<std::shared_ptr<Entry>> entries_;
};

}  // namespace weft::client
