#include "base/output_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <optional>
#include <utility>

#include "base/deferred_signals.h"
#include "base/format.h"

namespace dverg {
namespace {

// With its trailing slash.
std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// The name that a chain of symbolic links ends in, which need not exist. There is none if the
// chain passes through /proc: those links stand for open files, such as a redirected stdout.
std::optional<std::string> follow_links(std::string path) {
  constexpr int most_links = 40;  // the kernel's limit
  std::array<char, PATH_MAX> buffer{};
  for (int link = 0; link < most_links; ++link) {
    const std::string directory = directory_of(path);
    struct statfs system{};
    if (::statfs(directory.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) break;
    const ssize_t size = ::readlink(path.c_str(), buffer.data(), buffer.size());
    if (size <= 0) return path;
    path = buffer[0] == '/' ? "" : directory;
    path.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return std::nullopt;
}

std::string path_of(const Descriptor& file) { return format("/proc/self/fd/{}", file.get()); }

// `create` is given names until it takes one. Not mkstemp: a new file must get its mode from the
// umask, which threads cannot read safely.
std::string claim_name(const std::string& beside, const std::string& shown_as, const auto& create) {
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = format("{}.dverg-{}-{}", directory_of(beside), ::getpid(), attempt);
    if (create(name.c_str())) return name;
    if (errno != EEXIST) throw io_error(shown_as);
  }
}

}  // namespace

OutputFile::OutputFile(Descriptor descriptor, std::string name)
    : path_(std::move(name)), file_(std::move(descriptor)) {}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  const std::optional<std::string> final_path = follow_links(path_);
  // Opening first also refuses a read-only file, which a rename would replace.
  Descriptor old(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | (final_path ? 0 : O_APPEND)));
  if (!old && (errno != ENOENT || !final_path)) throw io_error(path_);
  struct stat status{};
  if (old && ::fstat(old.get(), &status) != 0) throw io_error(path_);
  if (!final_path || (old && !S_ISREG(status.st_mode))) {
    file_ = std::move(old);
    return;
  }

  final_path_ = *final_path;
  create_temporary(old ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (!old) return;
  // The owner goes first, because changing it clears the set-user-id bit.
  // It has no links if another writer has just replaced it, and may still have readers.
  const bool can_replace = status.st_nlink <= 1 &&
                           ::fchown(file_.get(), status.st_uid, status.st_gid) == 0 &&
                           ::fchmod(file_.get(), status.st_mode & ALLPERMS) == 0;
  if (!can_replace) original_ = std::move(old);
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

// A file without a name leaves nothing behind, however the process ends. Not every file system has
// those, and naming one takes /proc.
void OutputFile::create_temporary(unsigned mode) {
  file_ =
      Descriptor(::open(directory_of(final_path_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (file_ && ::access(path_of(file_).c_str(), F_OK) == 0) return;
  temporary_path_ = claim_name(final_path_, path_, [&](const char* name) {
    const int number = ::open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number >= 0) file_ = Descriptor(number);
    return number >= 0;
  });
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // whoever opened the descriptor made it non-blocking
      pollfd writable{.fd = file_.get(), .events = POLLOUT, .revents = 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw io_error(path_);
    }
  }
}

void OutputFile::commit() {
  if (final_path_.empty()) return;
  // Network file systems report a failed write only at a close, though of any duplicate.
  if (::close(::dup(file_.get())) != 0) throw io_error(path_);
  const DeferredSignals deferred({SIGHUP, SIGINT, SIGQUIT, SIGTERM});
  // A copy needs the name too: if SIGKILL cuts it short, the contents are whole under that.
  if (temporary_path_.empty()) {
    temporary_path_ = claim_name(final_path_, path_, [&](const char* name) {
      return ::linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (original_) {
    copy_into_original();
    ::unlink(temporary_path_.c_str());
  } else if (std::rename(temporary_path_.c_str(), final_path_.c_str()) != 0) {
    throw io_error(path_);
  }
  temporary_path_.clear();
  final_path_.clear();
}

void OutputFile::copy_into_original() {
  const off_t size = ::lseek(file_.get(), 0, SEEK_CUR);
  // Claim the space first, so that a full disk fails before the old contents are touched.
  if (::fallocate(original_.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    throw io_error(path_);
  }
  // A file system that copies on write may fill up all the same.
  const auto fail = [&](int number) {
    const std::string whole = temporary_path_;
    temporary_path_.clear();
    return Error(ErrorCode::io,
                 format("{}; it may be partly overwritten, and the new contents are in {}",
                        std::generic_category().message(number), whole),
                 {.file = path_});
  };
  for (off_t copied = 0; copied < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::sendfile(original_.get(), file_.get(), &copied, static_cast<std::size_t>(size - copied)));
    if (count <= 0) throw fail(count == 0 ? EIO : errno);
  }
  if (::ftruncate(original_.get(), size) != 0) throw fail(errno);
}

}  // namespace dverg
