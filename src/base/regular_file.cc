#include "base/regular_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace dverg {
namespace {

void require_regular(const struct stat& status, const std::string& path) {
  if (S_ISDIR(status.st_mode)) throw io_error(path, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Error(ErrorCode::io, "not a regular file", {.file = path});
}

}  // namespace

RegularFile::RegularFile(std::string path, int flags) : path_(std::move(path)) {
  // Input chooses many of the paths, and merely opening a device can have effects.
  if (::stat(path_.c_str(), &status_) != 0) throw io_error(path_);
  require_regular(status_, path_);
  // It may be another file by now. Without O_NONBLOCK, a FIFO would hang here.
  file_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags));
  if (!file_ || ::fstat(file_.get(), &status_) != 0) throw io_error(path_);
  require_regular(status_, path_);
}

bool RegularFile::has_changed() const {
  struct stat now{};
  if (::fstat(file_.get(), &now) != 0) throw io_error(path_);
  return now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

Pages RegularFile::copy(std::size_t most) const {
  Pages pages = Pages::fresh(std::min(most, size()));
  const auto end = static_cast<off_t>(pages.size());
  // Where a file system cannot tell, all is data.
  const auto next = [&](int what, off_t from, off_t otherwise) {
    const off_t found = ::lseek(file_.get(), from, what);
    if (found < from) return found < 0 && errno == ENXIO ? end : otherwise;
    return std::min(found, end);
  };
  // One byte of data would fill a whole huge page.
  if (next(SEEK_HOLE, 0, end) < end) ::madvise(pages.data(), pages.size(), MADV_NOHUGEPAGE);
  for (off_t at = 0; (at = next(SEEK_DATA, at, at)) < end;) {
    const off_t hole = std::max(at + 1, next(SEEK_HOLE, at, end));
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(file_.get(), pages.data() + at, static_cast<std::size_t>(hole - at), at));
    if (count < 0) throw io_error(path_);
    if (count == 0) throw Error(ErrorCode::truncated, "it ends before its size", {.file = path_});
    at += count;
  }
  return pages;
}

}  // namespace dverg
