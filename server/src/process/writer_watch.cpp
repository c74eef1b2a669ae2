#include "process/writer_watch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "weft/scheduler/detail/scope_exit.hpp"
#include "weft/scheduler/errno.hpp"

namespace weft::server {
namespace {

// These refuse a lease whenever their server has delegated none, whoever has the file open.
bool is_on_network(int descriptor) noexcept {
  struct statfs system{};
  if (fstatfs(descriptor, &system) != 0) return true;
  const auto type = static_cast<std::uint32_t>(system.f_type);
  return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

}  // namespace

WriterWatch::WriterWatch(std::filesystem::path file)
    : file_(std::move(file)), inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  follow();
}

WriterWatch::~WriterWatch() {
  if (inotify_ >= 0) close(inotify_);
}

bool WriterWatch::has_writer() {
  follow();
  return ask_by_lease().value_or(modified_since_close_);
}

// Empty if this process may not take a lease on the file.
std::optional<bool> WriterWatch::ask_by_lease() const {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file_, ignored)) return false;
  const int descriptor = open(file_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const detail::ScopeExit end_lease([descriptor] { close(descriptor); });
  // A writer that comes during the lease raises a signal, and the usual SIGIO would end the
  // process.
  if (is_on_network(descriptor) || fcntl(descriptor, F_SETSIG, SIGWINCH) != 0) return std::nullopt;
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

void WriterWatch::follow() {
  if (inotify_ < 0) return;
  watch_target();
  alignas(inotify_event) std::array<char, 4096> events;
  // Only those that wait now, since a busy neighbour in the folder may never pause.
  int left = 0;
  ioctl(inotify_, FIONREAD, &left);
  for (ssize_t size = 0; left > 0 && (size = read(inotify_, events.data(), events.size())) > 0;) {
    left -= static_cast<int>(size);
    for (const char* next = events.data(); next < events.data() + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      next += sizeof(event) + event.len;
      const bool concerns_file =
          event.wd == file_watch_ ||
          (event.wd == folder_watch_ && event.len > 0 && target_.filename() == event.name);
      // After an overflow the close may have been lost, and waiting for it would never end.
      if (concerns_file || (event.mask & IN_Q_OVERFLOW) != 0)
        modified_since_close_ = (event.mask & IN_MODIFY) != 0;
    }
  }
}

void WriterWatch::watch_target() {
  std::error_code error;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file_, error), error);
  if (std::exchange(target_, target) != target) modified_since_close_ = false;
  replace_watch(folder_watch_, target.parent_path());
  replace_watch(file_watch_, target);
}

void WriterWatch::replace_watch(int& watch, const std::filesystem::path& path) const {
  constexpr std::uint32_t events =
      IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO | IN_DELETE | IN_EXCL_UNLINK;
  const int old = std::exchange(watch, inotify_add_watch(inotify_, path.c_str(), events));
  if (old >= 0 && old != watch) inotify_rm_watch(inotify_, old);
}

}  // namespace weft::server
