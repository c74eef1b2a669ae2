#include "handlers/folder.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <mutex>
#include <system_error>

#include "weft/http/error.hpp"
#include "weft/scheduler/blocking.hpp"

namespace weft::server {
namespace {

[[noreturn]] void refuse_for(int error) {
  if (error == EACCES || error == EPERM) throw Error(403);
  if (error == EMFILE || error == ENFILE || error == ENOMEM || error == EAGAIN) throw Error(503);
  if (error == EIO || error == ENOSYS)
    throw std::system_error(error, std::system_category(), "openat2");
  throw Error(404);
}

}  // namespace

Folder::Folder(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
  if (std::error_code ignored; !is_directory(path_, ignored))
    throw std::invalid_argument(path_.string() + " is not a folder");
}

std::shared_ptr<const OpenFile> Folder::root() {
  Root& root = roots_.local();
  const TimePoint now = Clock::now();
  std::unique_lock lock(root.lock);
  if (now < root.stale_at) return root.folder;
  lock.unlock();
  OpenFile opened(::open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (opened.descriptor() < 0) refuse_for(errno);
  auto fresh = std::make_shared<const OpenFile>(std::move(opened));
  const std::scoped_lock relocked(root.lock);
  root.stale_at = now + std::chrono::milliseconds(100);
  root.folder.swap(fresh);
  return root.folder;
}

OpenFile Folder::open(const std::string& name) {
  return rarely_blocking([&] {
    const std::shared_ptr<const OpenFile> folder = root();
    // Without O_NONBLOCK, a named pipe would hold the thread for ever.
    const open_how how{.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
                       .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    OpenFile file(static_cast<int>(syscall(SYS_openat2, folder->descriptor(),
                                           name.empty() ? "." : name.c_str(), &how, sizeof(how))));
    if (file.descriptor() < 0 || fstat(file.descriptor(), &file.status) != 0) refuse_for(errno);
    return file;
  });
}

}  // namespace weft::server
