#include "capture/held_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>

#include "base/format.h"
#include "base/pages.h"
#include "base/regular_file.h"
#include "capture/file_changes.h"
#include "capture/jit_map.h"
#include "capture/limits.h"
#include "capture/procfs.h"

namespace dverg::capture {
namespace {

using module::Image;

std::string path_of(const Descriptor& file) { return format("/proc/self/fd/{}", file.get()); }

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  return status;
}

// Merely opening a device can have effects.
Descriptor open_regular_file(const std::string& path) {
  const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!S_ISREG(status_of(place).st_mode)) return Descriptor();
  return Descriptor(::open(path_of(place).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

// A time of modification in the future comes from a clock that is not this machine's.
bool was_written_since(const struct stat& status, std::uint64_t time) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto age =
      std::chrono::steady_clock::now().time_since_epoch() - std::chrono::nanoseconds(time);
  const RecordingFacts::Time written = RecordingFacts::time_of(status.st_mtim);
  return time != 0 && written > now - age && written <= now;
}

}  // namespace

// A descriptor does not keep `cp` from writing over the file, so it is copied when it is needed.
class HeldFiles::File {
 public:
  explicit File(Descriptor descriptor)
      : descriptor_(std::move(descriptor)), status_(status_of(descriptor_)) {}

  bool has_changed() const {
    const struct stat now = status_of(descriptor_);
    return now.st_size != status_.st_size ||
           RecordingFacts::time_of(now.st_mtim) != RecordingFacts::time_of(status_.st_mtim);
  }

  Pages read(const std::string& name, std::atomic<std::size_t>& copied_bytes) const {
    const auto size = static_cast<std::size_t>(status_.st_size);
    const bool is_copied = size <= limits::copied_file_bytes &&
                           copied_bytes.fetch_add(size) + size <= limits::all_copied_file_bytes;
    Pages pages = is_copied ? Pages::fresh(size) : Pages::of_file(path_of(descriptor_));
    const bool is_whole =
        !is_copied || ::pread(descriptor_.get(), pages.data(), size, 0) == status_.st_size;
    if (has_changed())
      throw Error(ErrorCode::mismatch, "it was written over after it was mapped", {.file = name});
    if (!is_whole) throw Error(ErrorCode::io, "it cannot be read to its end", {.file = name});
    return pages;
  }

 private:
  Descriptor descriptor_;
  struct stat status_;
};

void HeldFiles::expect(const std::string& path) { expected_ = open_regular_file(path); }

bool HeldFiles::holds(const module::FileIdentity& file) const {
  const auto known = files_.find(file);
  return known != files_.end() && known->second.file != nullptr;
}

Descriptor HeldFiles::open_mapped(const MappingRecord& mapping) {
  const auto open = [&](const std::string& path) {
    Descriptor file = open_regular_file(path);
    return file && is_same_inode(mapping.file, file.get()) ? std::move(file) : Descriptor();
  };
  const std::string root = proc_path(mapping.tid, "root");
  if (Descriptor file = open(root + mapping.file.path)) {
    if (!is_in_place(mapping.file)) last_container_ = root;
    return file;
  }
  // The process has ended, or the file has lost its name. Only `map_files` takes privileges.
  for (const std::string& path :
       {mapping.file.path, proc_path(mapping.tid, "exe"),
        proc_path(mapping.tid, format("map_files/{:x}-{:x}", mapping.begin, mapping.end)),
        last_container_ + mapping.file.path, path_of(expected_)}) {
    if (Descriptor file = open(path)) return file;
  }
  return Descriptor();
}

HeldFiles::ImagePointer HeldFiles::image_of(const MappingRecord& mapping, std::uint64_t time) {
  std::string name = mapping.file.path;
  if (name == "[vdso]" || name == "[vsyscall]" || name == "[uprobes]") return nullptr;
  if (!name.starts_with('/') || is_backed_by_memory(name)) return generated_code_of(mapping);
  Entry& entry = files_[mapping.file];
  if (entry.file && !entry.file->has_changed()) return entry.image;

  Descriptor found = open_mapped(mapping);
  if (found && was_written_since(status_of(found), time)) found = Descriptor();
  if (!found && !entry.file && entry.image) return entry.image;
  entry.file = found ? std::make_shared<const File>(std::move(found)) : nullptr;
  if (name.ends_with(MemoryArea::deleted_suffix))
    name.resize(name.size() - MemoryArea::deleted_suffix.size());
  auto open = [file = entry.file, name, finder = finder_, copied = copied_bytes_] {
    if (!file) {
      throw Error(ErrorCode::missing_file,
                  "it is unreadable, or was gone or had changed before it could be opened",
                  {.file = name});
    }
    return Image::Contents{
        .module = finder->adopt(std::make_unique<elf::File>(name, file->read(name, *copied)))};
  };
  return entry.image = std::make_shared<const Image>(Image::Kind::file, name, "", std::move(open));
}

// The process writes its perf map under its own root, and with the pid that it knows itself by.
HeldFiles::ImagePointer HeldFiles::generated_code_of(const MappingRecord& mapping) {
  ImagePointer& image = generated_[mapping.pid];
  if (image) return image;
  const std::int64_t own_pid = ThreadStatus(mapping.pid).last_number("NSpid");
  const std::string name = format("perf-{}.map", own_pid != 0 ? own_pid : mapping.pid);
  const std::string tmp = own_pid != 0 ? proc_path(mapping.tid, "root/tmp") : "/tmp";
  Descriptor found(::open(tmp.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const struct stat status = status_of(found);
  std::shared_ptr<const Descriptor>& folder = folders_[{status.st_dev, status.st_ino}];
  if (!folder) folder = std::make_shared<const Descriptor>(std::move(found));
  auto open = [folder, name]() -> Image::Contents {
    const std::string path = format("{}/{}", path_of(*folder), name);
    if (::access(path.c_str(), R_OK) != 0) return {};
    return {.symbols = read_jit_map(as_text(RegularFile(path).copy().bytes()))};
  };
  return image = std::make_shared<const Image>(Image::Kind::anonymous, "/tmp/" + name, "",
                                               std::move(open));
}

}  // namespace dverg::capture
