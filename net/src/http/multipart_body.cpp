#include "http/multipart_body.hpp"

#include <stdexcept>
#include <utility>

#include "http/part_head.hpp"

namespace weft {

std::string_view Part::read() { return source_->read(index_); }
std::string Part::body() { return source_->read_rest(index_); }

namespace http {
namespace {

constexpr std::size_t most_streamed_field_bytes = std::size_t{1} << 20U;

std::string boundary_of(const Request& request) {
  if (!MultipartBody::is_type_of(request)) {
    throw Rejection(Rejection::Reason::unsupported, 415,
                    "the body must be of the type multipart/form-data");
  }
  return multipart_boundary(request.header("Content-Type").value_or(""));
}

}  // namespace

bool MultipartBody::is_type_of(const Request& request) noexcept {
  return iequals(media_type(request.header("Content-Type").value_or("")), "multipart/form-data");
}

MultipartBody::MultipartBody(RequestContext& context)
    : MultipartParser(boundary_of(context.request)),
      context_(context),
      charge_(context.new_charge()),
      rest_charge_(context.new_charge()) {}

// Middleware may have read the body whole, to check a signature. A compressed one is inflated
// whole.
std::string_view MultipartBody::next_piece() {
  BodyReader& reader = context_.live_reader();
  if (took_whole_body_) return {};
  if (!reader.holds_whole() && !context_.head().headers.contains("Content-Encoding")) {
    reads_ = reader.reads() + 1;
    const std::string_view piece = reader.read();
    if (piece.empty()) reads_.reset();
    return piece;
  }
  const std::string_view whole = reader.decoded();
  took_whole_body_ = true;
  return whole;
}

// A handler that catches the failure must not take what follows for the rest of the body.
template <class Step>
auto MultipartBody::remembering_failure(Step step) {
  if (failure_) std::rethrow_exception(failure_);
  if (reads_ && reads_ != context_.reader.reads())
    throw std::logic_error("the body was read in another way while its parts were being read");
  try {
    return step();
  } catch (const Rejection&) {
    failure_ = std::current_exception();
    throw;
  }
}

void MultipartBody::hold(std::size_t size) {
  if (!charge_.try_resize(held_ + size)) throw out_of_memory();
  held_ += size;
}

void MultipartBody::keep(Entry& entry, std::string_view piece) {
  hold(piece.size());
  entry.kept += piece;
}

void MultipartBody::keep_rest_of_last() {
  if (entries_.empty()) return;
  for (std::string_view piece; !(piece = read_content()).empty();) keep(entries_.back(), piece);
}

bool MultipartBody::begin_entry() {
  const std::optional<std::string> lines = next_head(limits_.max_header_size);
  if (!lines) return false;
  if (entries_.size() >= limits_.max_parts) {
    throw Rejection(Rejection::Reason::body_too_large, 413,
                    "the body has more than " + std::to_string(limits_.max_parts) + " parts");
  }
  // The names are in the head's fields too. The charge stays, since handlers tend to collect them.
  hold(sizeof(Entry) + 3 * lines->size());
  Entry& entry = entries_.emplace_back(Entry{.head = parse_part_head(*lines)});
  if (!entry.head.is_file) entry.field_name = entry.head.name;
  return true;
}

std::optional<Part> MultipartBody::next_part(const PartLimits& limits) {
  limits_ = limits;
  rest_charge_.clear();
  return remembering_failure([this]() -> std::optional<Part> {
    if (asked_for_ > entries_.size()) return std::nullopt;
    if (asked_for_ > 0) {
      while (!read(asked_for_ - 1).empty()) continue;
    }
    const bool found = asked_for_ < entries_.size() || begin_entry();
    const std::size_t index = asked_for_++;
    if (!found) return std::nullopt;
    return Part(*this, index, std::move(entries_[index].head));
  });
}

std::string_view MultipartBody::read(std::size_t index) {
  if (index + 1 != asked_for_)
    throw std::logic_error("a part cannot be read once the next has been asked for");
  return remembering_failure([this, index]() -> std::string_view {
    Entry& entry = entries_[index];
    if (entry.given < entry.kept.size())
      return std::string_view(entry.kept).substr(std::exchange(entry.given, entry.kept.size()));
    if (index + 1 < entries_.size()) return {};
    const std::string_view piece = read_content();
    if (piece.empty()) return piece;
    entry.has_gap = entry.has_gap || !entry.field_name ||
                    streamed_field_bytes_ + piece.size() > most_streamed_field_bytes;
    if (entry.has_gap) return piece;
    keep(entry, piece);
    entry.given = entry.kept.size();
    streamed_field_bytes_ += piece.size();
    return piece;
  });
}

std::string MultipartBody::read_rest(std::size_t index) {
  return remembering_failure([this, index] {
    std::string rest;
    for (std::string_view piece; !(piece = read(index)).empty();) {
      if (!rest_charge_.try_resize(rest.size() + piece.size())) throw out_of_memory();
      rest += piece;
    }
    return rest;
  });
}

std::vector<std::string> MultipartBody::values(std::string_view name, std::size_t most) {
  return remembering_failure([&] {
    std::vector<std::string> found;
    for (std::size_t index = 0; found.size() < most; ++index) {
      if (index == entries_.size()) {
        keep_rest_of_last();
        if (!begin_entry()) break;
      }
      const Entry& entry = entries_[index];
      if (entry.field_name != name) continue;
      if (entry.has_gap) {
        throw Rejection(Rejection::Reason::body_too_large, 413,
                        "the form's fields are larger than 1 MiB");
      }
      if (index + 1 == entries_.size()) keep_rest_of_last();
      found.push_back(entry.kept);
    }
    return found;
  });
}

}  // namespace http
}  // namespace weft
