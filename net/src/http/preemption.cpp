#include "weft/http/preemption.hpp"

#include <mutex>

#include "weft/http/fields.hpp"
#include "weft/http/protocol.hpp"

namespace weft::http {

void Preemption::allow(const Response& response, HeadHooks hooks) {
  if (response.started()) replier_ = Replier::handler;
  Headers copy = response.headers();
  const std::scoped_lock lock(lock_);
  std::swap(headers_, copy);
  hooks_.swap(hooks);
  if (!allowed_) allowed_ = true;
}

void Preemption::reset() noexcept {
  if (!std::exchange(allowed_, false)) return;
  replier_ = Replier::nobody;
  std::exchange(headers_, {});
  hooks_.clear();
}

void Preemption::preempt(const RequestHead& head, Codec& codec, const Protocol& protocol) {
  std::unique_lock lock(lock_);
  Headers headers = std::exchange(headers_, {});
  const HeadHooks hooks = std::exchange(hooks_, {});
  lock.unlock();
  remove_fields_about_body(headers);
  std::string body;
  const int status = protocol.write_error(protocol.deadline_error(), headers, body);
  for (const auto& hook : hooks) hook->before_head(head, status, headers);
  Replier before = Replier::nobody;
  if (!replier_.compare_exchange_strong(before, Replier::substitute)) return;
  const ReplyHead reply{status, headers, headers.get("Content-Type").value_or(""), body.size(),
                        !head.is_head()};
  if (!reply.has_body) body.clear();
  status_ = status;
  bytes_sent_ = body.size();
  codec.finish_instead(reply, body);
}

}  // namespace weft::http
