#include "capture/user_images.h"

#include <elf.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/format.h"
#include "base/pages.h"
#include "base/regular_file.h"
#include "capture/file_changes.h"
#include "capture/jit_map.h"
#include "elf/file.h"
#include "elf/notes.h"

namespace dverg::capture {
namespace {

using module::Image;

bool is_anonymous(std::string_view path) {
  return !path.starts_with('/') || is_backed_by_memory(path);
}

// Empty if there is none.
Bytes own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it.
  const auto* start = reinterpret_cast<const std::uint8_t*>(::getauxval(AT_SYSINFO_EHDR));
  if (start == nullptr) return {};
  const auto header = load<ElfW(Ehdr)>(start);
  return {start, header.e_shoff + (std::size_t{header.e_shnum} * header.e_shentsize)};
}

}  // namespace

UserImages::ImagePointer UserImages::image_of(const MappingRecord& mapping) {
  module::FileIdentity file = mapping.file;
  if (file.path == "[vdso]") {
    // A 64-bit kernel has another for 32-bit processes, and perf lists its id by this name.
    const bool is_narrow =
        mapping.end <= std::uint64_t{1} << 32 && !facts_->machine.ends_with("86");
    if (is_narrow) file.path = "[vdso32]";
  } else if (is_anonymous(file.path)) {
    if (file.path == "[vsyscall]" || file.path == "[uprobes]") return nullptr;
    ImagePointer& image = jit_by_pid_[mapping.pid];
    return image ? image : image = make_jit(mapping.pid);
  }
  ImagePointer& image = files_[file];
  return image ? image : image = make_file(file);
}

std::vector<std::pair<UserImages::ImagePointer, UserImages::ImagePointer>> UserImages::renew(
    const std::string& path) {
  std::vector<std::pair<ImagePointer, ImagePointer>> changes;
  for (auto known = files_.lower_bound({path}); known != files_.end() && known->first.path == path;
       ++known) {
    const ImagePointer image = make_file(known->first);
    if (image != known->second) changes.emplace_back(std::exchange(known->second, image), image);
  }
  return changes;
}

UserImages::ImagePointer UserImages::make_file(module::FileIdentity file) {
  if (file.build_id.empty()) file.build_id = facts_->build_id_of(file.path);
  if (!file.path.starts_with('/')) return make_vdso(file);
  // Under a sysroot the files are copies, so only a build id can tell.
  if (!images_->options().sysroot.empty() || file.inode == 0) return images_->file(file);
  const FileHistory history{facts_->is_from_another_host(), facts_->finished, facts_->duration};
  return images_->file(file, {}, [file, history] { check_unchanged(file, history); });
}

// A recording that perf did not finish names no machine, but its inodes tell.
bool UserImages::is_from_running_kernel() const {
  if (!facts_->host.empty() || !facts_->kernel_build_id.empty()) {
    return facts_->is_from_running_kernel();
  }
  return facts_->is_newer_than_boot() &&
         std::ranges::any_of(files_, [](const auto& known) { return is_in_place(known.first); });
}

UserImages::ImagePointer UserImages::make_vdso(const module::FileIdentity& file) {
  const Bytes own = own_vdso();
  if (!own.empty() && file.path == "[vdso]") {
    const bool is_own =
        file.build_id.empty()
            ? is_from_running_kernel()
            : file.build_id == to_hex(elf::build_id(elf::File(file.path, Pages::copy_of(own))));
    if (is_own) return images_->in_memory(file.path, own);
  }
  return images_->file(file);
}

UserImages::ImagePointer UserImages::make_jit(std::int32_t pid) {
  const std::string name = format("/tmp/perf-{}.map", pid);
  std::vector<std::string> paths;
  if (!images_->options().sysroot.empty()) paths.push_back(images_->options().sysroot + name);
  if (!facts_->is_from_another_host()) paths.push_back(name);
  auto open = [paths = std::move(paths)]() -> Image::Contents {
    for (const std::string& path : paths) {
      try {
        return {.symbols = read_jit_map(as_text(RegularFile(path).copy().bytes()))};
      } catch (const Error& error) {
        if (error.code() != ErrorCode::missing_file) throw;
      }
    }
    return {};
  };
  return images_->add(
      std::make_shared<const Image>(Image::Kind::anonymous, name, "", std::move(open)));
}

}  // namespace dverg::capture
