#include <array>

#include "handlers/conditions.hpp"
#include "handlers/etag.hpp"
#include "handlers/folder.hpp"
#include "handlers/media_types.hpp"
#include "weft/http/compression.hpp"
#include "weft/http/fields.hpp"
#include "weft/http/request_context.hpp"
#include "weft/server/handlers.hpp"

namespace weft {
namespace {

// Relative links in its index page work only under a path that ends in a slash. The location is
// itself relative, since a path such as //other.example would be taken for a host.
void redirect_to_slash(const Request& request, Response& response) {
  const http::Target& target = http::RequestContext::of(request).head().target;
  const std::string_view path = target.encoded_path();
  std::string location = "./" + std::string(path.substr(path.rfind('/') + 1)) + '/';
  if (!target.query().empty()) (location += '?') += target.query();
  response.redirect(location, 301);
}

void send_selection(const server::OpenFile& file, std::string_view name, Request& request,
                    Response& response) {
  std::array<char, 56> etag;
  const server::FileVersion version{server::etag_of(file, etag), file.status.st_mtime,
                                    static_cast<std::uint64_t>(file.status.st_size),
                                    server::is_dated_by_last_change(file)};
  http::BodyWriter& writer = http::RequestContext::of(request).writer;
  Headers& headers = response.headers();
  if (!headers.contains("Content-Type"))
    http::add_unchecked(headers, "Content-Type", server::media_type_of(name));
  const bool allows_ranges = !writer.may_filter() || !http::may_resume_gzip(request.headers()) ||
                             !http::would_gzip(request.headers(), response, version.size);
  const auto [status, offset, size] =
      server::select_bytes(request.headers(), version, allows_ranges);
  if (status == 412) throw Error(412);
  response.status(status);
  if (status == 416) {
    headers.remove("Content-Type");
    return response.header("Content-Range", "bytes */" + std::to_string(version.size))
        .text("Range Not Satisfiable\n");
  }
  http::add_unchecked(headers, "ETag", version.etag);
  http::DateText date;
  http::add_unchecked(headers, "Last-Modified", http::format_date(version.modified, date));
  // The length is not sent. It lets a filter give the fields that it would give the 200.
  if (status == 304) return headers.set("Content-Length", std::to_string(version.size));
  http::add_unchecked(headers, "Accept-Ranges", "bytes");
  if (status == 206) {
    headers.add("Content-Range", "bytes " + std::to_string(offset) + '-' +
                                     std::to_string(offset + size - 1) + '/' +
                                     std::to_string(version.size));
  }
  writer.write_file({file.descriptor(), offset, size});
}

}  // namespace

Handler files(const std::filesystem::path& folder) {
  return [root = std::make_shared<server::Folder>(folder)](Request& request, Response& response) {
    if (request.method() != "GET" && request.method() != "HEAD") {
      response.header("Allow", "GET, HEAD");
      throw Error(405);
    }
    // A route for one path serves the file that its last segment names.
    const auto& params = http::RequestContext::of(request).route.params;
    std::string name(params.empty() ? request.segments().back() : params.back().second);
    // Or an escaped slash in a {name} would reach what another route guards.
    const bool takes_one_segment =
        request.route().ends_with('}') && !request.route().ends_with("...}");
    if (takes_one_segment && name.find('/') != std::string::npos) throw Error(404);
    if (request.path().ends_with('/')) name += "index.html";
    const server::OpenFile file = root->open(name);
    if (S_ISDIR(file.status.st_mode) && !request.path().ends_with('/'))
      return redirect_to_slash(request, response);
    if (!S_ISREG(file.status.st_mode)) throw Error(404);
    send_selection(file, name, request, response);
  };
}

}  // namespace weft
