#include "log/line.hpp"

#include <spdlog/details/os.h>

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <iterator>

#include "weft/metrics/text.hpp"

namespace weft::logging {
namespace {

constexpr std::size_t longest_message = 8192;
constexpr std::size_t longest_field = 2048;

std::string timestamp(spdlog::log_clock::time_point time) {
  const std::tm utc = spdlog::details::os::gmtime(spdlog::log_clock::to_time_t(time));
  std::array<char, 32> seconds{};
  std::strftime(seconds.data(), seconds.size(), "%FT%T", &utc);
  return fmt::format("{}.{:03}Z", seconds.data(),
                     time.time_since_epoch() / std::chrono::milliseconds(1) % 1000);
}

std::string_view level_name(spdlog::level::level_enum level) noexcept {
  if (level < spdlog::level::info) return "debug";
  if (level == spdlog::level::info) return "info";
  return level == spdlog::level::warn ? "warn" : "error";
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(detail::valid_utf8(text)));
}

std::string value_of(const LogField& field, bool always_quoted) {
  if (const auto* number = std::get_if<std::int64_t>(&field.value)) return std::to_string(*number);
  const std::string_view text = std::get<std::string_view>(field.value).substr(0, longest_field);
  const auto plain = [](char byte) {
    return byte > ' ' && byte < '\x7F' && byte != '"' && byte != '=' && byte != '\\';
  };
  return always_quoted || text.empty() || !std::ranges::all_of(text, plain) ? json_string(text)
                                                                            : std::string(text);
}

}  // namespace

std::string line_body(LogFormat format, std::string_view request_id, std::string_view message,
                      std::span<const LogField> fields) {
  message = message.substr(0, longest_message);
  std::string body;
  if (format == LogFormat::json) {
    body.append(R"({"message":)").append(json_string(message));
    if (!request_id.empty()) body.append(R"(,"request_id":)").append(json_string(request_id));
    for (const LogField& field : fields)
      body += fmt::format(R"(,"{}":{})", field.name, value_of(field, true));
    body += '}';
  } else {
    if (!request_id.empty()) body = fmt::format("[{}] ", detail::on_one_line(request_id));
    body += detail::on_one_line(detail::valid_utf8(message));
    for (const LogField& field : fields)
      body += fmt::format(" {}={}", field.name, value_of(field, false));
  }
  return body;
}

void LineFormatter::format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& line) {
  const std::string time = timestamp(message.time);
  const std::string_view level = level_name(message.level);
  const std::string_view name(message.logger_name.data(), message.logger_name.size());
  const std::string_view body(message.payload.data(), message.payload.size());
  const auto out = std::back_inserter(line);
  if (name != logger_name(LogFormat::json)) {
    fmt::format_to(out, "{} {} {}\n", time, level, body);
    return;
  }
  // A sink may add a line of its own in the logger's name, as dup_filter_sink does.
  const std::string own = body.starts_with('{') ? "" : line_body(LogFormat::json, {}, body, {});
  fmt::format_to(out, "{{\"time\":\"{}\",\"level\":\"{}\",{}\n", time, level,
                 (own.empty() ? body : own).substr(1));
}

std::unique_ptr<spdlog::formatter> LineFormatter::clone() const {
  return std::make_unique<LineFormatter>();
}

}  // namespace weft::logging
