#include "weft/http/request_context.hpp"

#include <atomic>
#include <random>

#include "socket/pool.hpp"
#include "weft/scheduler/task.hpp"

namespace weft::http {
namespace {

// Each context counts on from a random start, so that requests share no counter.
std::uint64_t first_number() {
  static std::atomic<std::uint64_t> latest{std::uint64_t{std::random_device()()} << 32U};
  return latest += 0x9E3779B97F4A7C15;
}

auto& context_pool() { return net::Pool<RequestContext, 256>::instance(); }

}  // namespace

RequestContext::RequestContext() : number_(first_number()) {}

RequestContext::Handle RequestContext::begin(RequestHead& head, Codec& codec, Service& service) {
  Handle context(context_pool().take().release());
  context->head_ = &head;
  context->codec_ = &codec;
  context->service_ = &service;
  context->reader.begin(head, codec);
  context->writer.begin(head, codec);
  return context;
}

void RequestContext::Recycle::operator()(RequestContext* context) const noexcept {
  context->end();
  context_pool().give(std::unique_ptr<RequestContext>(context));
}

// Load balancers send many users down one connection, so nothing may carry over.
void RequestContext::end() noexcept {
  drain_watch.reset();
  // The program's destructors may wait, and the reply must not.
  if (!request.values_.empty() || this_task::has_locals()) codec_->flush();
  while (!request.values_.empty()) request.values_.pop_back();  // Newest first.
  this_task::reset();

  ++number_;
  route.params.clear();
  edited_headers_.clear();
  route.protocol = &Protocol::plain();
  route.deadline_is_callers = false;
  upstream.address.clear();
  place.release();
  preemption.reset();
  reader.end();
  writer.end();
}

}  // namespace weft::http
