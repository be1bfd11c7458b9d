#include "capture/loaded_file.h"

#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "base/regular_file.h"
#include "elf/notes.h"
#include "elf/segments.h"
#include "module/module.h"

namespace dverg::capture {
namespace {

constexpr std::uint64_t smallest_page = 4096;

const elf::Segment* first_load(const elf::File& file) { return find_segment(file, PT_LOAD); }

bool is_constant(const elf::Segment& segment) {
  return segment.type == PT_LOAD && (segment.flags & PF_W) == 0;
}

// Null unless the bytes start a file that can be loaded.
std::unique_ptr<elf::File> read_header(const std::string& name, Pages pages) {
  if (!as_text(pages.bytes()).starts_with(ELFMAG)) return nullptr;
  try {
    auto file = std::make_unique<elf::File>(name, std::move(pages), elf::File::Extent::prefix);
    return first_load(*file) != nullptr ? std::move(file) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

// A process may map any file, however large.
std::optional<Pages> read_start(const std::string& path) {
  constexpr std::size_t room_for_headers = 64 << 10;
  try {
    return RegularFile(path).copy(room_for_headers);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

LoadedFile::LoadedFile(MemoryArea first, std::shared_ptr<const Memory> memory,
                       const ModuleOptions& options)
    : first_(std::move(first)), memory_(std::move(memory)), path_(first_.name) {
  if (first_.is_deleted()) path_.resize(path_.size() - MemoryArea::deleted_suffix.size());
  if (first_.offset != 0) return;

  std::optional<Pages> start = Pages::fresh(smallest_page);
  header_is_from_memory_ = memory_->read(first_.begin, {start->data(), start->size()});
  if (!header_is_from_memory_) start = read_start(options.sysroot + first_.name);
  if (!start) return;
  may_be_elf_ = as_text(start->bytes()).starts_with(ELFMAG);
  header_ = read_header(path_, std::move(*start));
  if (!header_) return;
  bias_ = first_.begin - (first_load(*header_)->address - first_load(*header_)->offset);
  if (header_is_from_memory_) build_id_ = to_hex(elf::build_id(*header_));
}

bool LoadedFile::places(const elf::Segment& segment, const MemoryArea& area) const {
  return segment.type == PT_LOAD &&
         area.begin - area.offset == bias_ + segment.address - segment.offset;
}

bool LoadedFile::owns(const MemoryArea& area) const {
  if (area.name != first_.name || area.inode != first_.inode) return false;
  if (!header_) return area.offset != 0;
  return std::ranges::any_of(header_->segments(),
                             [&](const elf::Segment& segment) { return places(segment, area); });
}

bool LoadedFile::is_code(const MemoryArea& area) const {
  if (area.flags) return (*area.flags & PF_X) != 0;
  if (!header_) return may_be_elf_;
  // lld's segments share pages of the file, so the offset alone does not tell.
  return std::ranges::any_of(header_->segments(), [&](const elf::Segment& segment) {
    const std::uint64_t begin = bias_ + segment.address;
    return segment.is_code() && places(segment, area) && begin < area.end &&
           area.begin < begin + segment.memory_size;
  });
}

std::optional<std::uint64_t> LoadedFile::code_offset(std::uint64_t address) const {
  if (!header_) return std::nullopt;
  for (const elf::Segment& segment : header_->segments()) {
    const std::uint64_t slack = segment.address % smallest_page;
    const std::uint64_t distance = address - (bias_ + segment.address - slack);
    if (segment.is_code() && distance < segment.file_size + slack) {
      return segment.offset - slack + distance;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const module::Image> LoadedFile::image(std::shared_ptr<module::ModuleFinder> finder,
                                                       std::vector<std::string> first_paths) const {
  auto opener = [file = *this, finder = std::move(finder), paths = std::move(first_paths)] {
    return module::Image::Contents{.module = file.open(*finder, paths)};
  };
  return std::make_shared<const module::Image>(module::Image::Kind::file, path_, build_id_,
                                               std::move(opener));
}

std::shared_ptr<const module::Module> LoadedFile::find(
    module::ModuleFinder& finder, const std::vector<std::string>& first_paths) const {
  // Only a build id can show that what now has a deleted file's path is the same.
  auto module = finder.find({build_id_.empty() ? first_.name : path_, build_id_}, first_paths);
  if (!header_is_from_memory_) {
    module->warnings().add(Error(
        ErrorCode::mismatch,
        "its header was not captured, so whether it has changed since is not known", {path_}));
  } else if (build_id_.empty() && !starts_like(module->binary())) {
    throw Error(ErrorCode::mismatch, "it has changed since it was mapped: its first page differs",
                {module->binary().path()});
  }
  return module;
}

std::shared_ptr<const module::Module> LoadedFile::open(
    module::ModuleFinder& finder, const std::vector<std::string>& first_paths) const {
  try {
    return find(finder, first_paths);
  } catch (const Error&) {
    std::unique_ptr<elf::File> copy = copy_from_memory();
    if (!copy) throw;
    auto module = finder.adopt(std::move(copy));
    module->warnings().add(Error(ErrorCode::missing_file,
                                 "it is gone or has changed, so its code was taken from memory; "
                                 "only a debug file can name its functions",
                                 {path_}));
    return module;
  }
}

bool LoadedFile::starts_like(const elf::File& file) const {
  if (!header_ || !is_constant(*first_load(*header_))) return true;
  // Stripping changes the ELF header, and what follows the segment.
  constexpr std::uint64_t skipped = sizeof(Elf64_Ehdr);
  const std::uint64_t end = std::clamp(first_load(*header_)->file_size, skipped, smallest_page);
  return file.whole().size() >= end &&
         std::ranges::equal(file.whole().bytes(skipped, end - skipped),
                            header_->whole().bytes(skipped, end - skipped));
}

// The constant segments hold the code, the unwind tables and the build id.
std::unique_ptr<elf::File> LoadedFile::copy_from_memory() const {
  if (!header_ || !header_is_from_memory_) return nullptr;
  std::uint64_t size = 0;
  for (const elf::Segment& segment : header_->segments()) {
    if (!is_constant(segment)) continue;
    if (std::max(segment.offset, segment.file_size) > limits::file_from_memory) return nullptr;
    size = std::max(size, segment.offset + segment.file_size);
  }
  Pages pages = Pages::fresh(size);
  for (const elf::Segment& segment : header_->segments()) {
    if (is_constant(segment) &&
        !memory_->read(bias_ + segment.address,
                       {pages.data() + segment.offset, segment.file_size})) {
      return nullptr;
    }
  }
  std::unique_ptr<elf::File> copy = read_header(path_, std::move(pages));
  // A live process may have loaded something else there by now.
  return copy && starts_like(*copy) ? std::move(copy) : nullptr;
}

}  // namespace dverg::capture
