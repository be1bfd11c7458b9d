#include "capture/file_changes.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <utility>

#include "base/descriptor.h"
#include "base/format.h"

namespace dverg::capture {
namespace {

// A linker's new file often gets the number of the one that it removed. In the records that perf
// makes up, the generation is 0, or 1 for the files of `perf inject --jit`.
bool is_other_generation(const module::FileIdentity& recorded, int descriptor) {
  long generation = 0;
  return recorded.generation > 1 && ::ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0 &&
         static_cast<std::uint32_t>(generation) != recorded.generation;
}

bool is_other_inode(const module::FileIdentity& recorded, const struct stat& status,
                    bool is_from_another_host) {
  const Descriptor file(::open(recorded.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (status.st_ino != recorded.inode) {
    // Some kernels record the inode beneath an overlay, which stat does not always show.
    struct statfs system{};
    return is_from_another_host || status.st_dev == recorded.device ||
           ::fstatfs(file.get(), &system) != 0 || system.f_type != OVERLAYFS_SUPER_MAGIC;
  }
  return is_other_generation(recorded, file.get());
}

// The time of change is only a bound: perf itself moves it, when it links a file into its cache.
bool may_have_come_during(const FileHistory& history, const std::string& path,
                          RecordingFacts::Time changed) {
  constexpr std::chrono::minutes time_to_finish{1};
  struct statx status{};
  const bool has_birth = ::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) == 0 &&
                         (status.stx_mask & STATX_BTIME) != 0;
  const RecordingFacts::Time born =
      has_birth ? RecordingFacts::time_of({status.stx_btime.tv_sec, status.stx_btime.tv_nsec})
                : changed;
  return history.finished && born <= *history.finished &&
         *history.finished - changed < history.duration + time_to_finish;
}

}  // namespace

bool is_same_inode(const module::FileIdentity& recorded, int descriptor) {
  struct stat status{};
  struct statfs system{};
  if (::fstat(descriptor, &status) != 0 || ::fstatfs(descriptor, &system) != 0) return false;
  // These show stat a device of their own, and an overlay may put its layer in the top bits.
  constexpr int layer_bits = 16;
  const bool is_overlay = system.f_type == OVERLAYFS_SUPER_MAGIC;
  const bool hides_device = is_overlay || std::cmp_equal(system.f_type, BTRFS_SUPER_MAGIC);
  return (status.st_ino ^ recorded.inode) << (is_overlay ? layer_bits : 0) == 0 &&
         (status.st_dev == recorded.device || hides_device) &&
         !is_other_generation(recorded, descriptor);
}

bool is_in_place(const module::FileIdentity& recorded) {
  struct stat status{};
  return ::stat(recorded.path.c_str(), &status) == 0 && status.st_dev == recorded.device &&
         !is_other_inode(recorded, status, false);
}

void check_unchanged(const module::FileIdentity& recorded, const FileHistory& history) {
  struct stat status{};
  if (::stat(recorded.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const auto refuse = [&](std::string_view evidence) {
    return Error(ErrorCode::mismatch,
                 format("{}; if it is the same build, pass --sysroot /", evidence),
                 {.file = recorded.path});
  };
  const RecordingFacts::Time changed = RecordingFacts::time_of(status.st_ctim);

  if (!recorded.build_id.empty()) {
    if (may_have_come_during(history, recorded.path, changed) && !history.is_from_another_host &&
        status.st_dev == recorded.device && is_other_inode(recorded, status, false)) {
      throw refuse("it has changed during the recording, which has only the later build id");
    }
    return;
  }
  if (is_other_inode(recorded, status, history.is_from_another_host)) {
    throw refuse(history.is_from_another_host
                     ? "the recording is from another machine, and has no build id for this file"
                     : "it has changed since it was mapped: another file has taken its place");
  }
  // A time of modification alone may have been set to anything.
  if (history.finished &&
      std::min(changed, RecordingFacts::time_of(status.st_mtim)) > *history.finished) {
    throw refuse("it has changed since it was mapped: it is newer than the recording");
  }
}

}  // namespace dverg::capture
