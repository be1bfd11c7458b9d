#include "module/index_store.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <isa-l/crc64.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/descriptor.h"
#include "base/format.h"
#include "base/output_file.h"
#include "base/regular_file.h"
#include "base/spelling.h"
#include "dverg/file_access.h"
#include "elf/notes.h"
#include "module/address_index.h"

namespace dverg::module {
namespace {

namespace fs = std::filesystem;
using index_format::Origin;

constexpr std::string_view extension = ".index";

std::string digest_of(std::string_view text) {
  return format("{:016x}", crc64_ecma_refl(0, as_bytes(text).data(), text.size()));
}

// By its name, since a damaged index must be listed and removed too. Other files may lie beside it.
bool is_index_name(std::string_view name) {
  if (!name.ends_with(extension)) return false;
  name.remove_suffix(extension.size());
  const std::size_t dash = name.find_last_not_of("0123456789abcdef");
  return dash != std::string_view::npos && name[dash] == '-' &&
         name.size() - dash - 1 == digest_of("").size();
}

bool is_temporary_name(const std::string& name) {
  return ::fnmatch(".dverg-[0-9]*-*[0-9]", name.c_str(), 0) == 0;
}

std::string real_path(const std::string& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return failure ? path : real.string();
}

// Whoever can write an index decides the answers.
bool is_private(const struct stat& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Error not_private(const std::string& folder) {
  return {ErrorCode::io,
          "another user owns this folder, or may write to it; set XDG_CACHE_HOME to a folder that "
          "is yours alone",
          {.file = folder}};
}

// What is mapped need not be what the path names by now.
std::string contents_stamp(const elf::File& file) {
  const Bytes id = elf::build_id(file);
  return format("{} {}", file.whole().size(),
                id.empty() ? std::to_string(elf::debug_link_checksum(file)) : to_hex(id));
}

// Covers the files that would be found now, and the absence of those that would not.
std::string companions_stamp(const Module& module, const std::vector<std::string>& split_files) {
  const DebugData& debug = *module.debug();
  const auto stamp_at = [&](std::string_view path) {
    return stamp_of(module.search().anchored(path));
  };
  const dwarf::File* alt = nullptr;
  debug.warnings().guard([&] { alt = debug.find_alt_file(); });
  std::string stamps;
  if (alt != nullptr)
    stamps = "alt " + stamp_at(alt->sections()[dwarf::SectionId::str].name().file);
  if (split_files.empty()) return digest_of(stamps);

  // Several spellings of a path may lead to one package.
  std::vector<std::string> packages;
  for (const std::string& path : module.search().package_paths(debug.elf())) {
    const std::string stamp = stamp_at(path);
    if (!stamp.empty() && std::ranges::count(packages, stamp) == 0) packages.push_back(stamp);
  }
  for (const std::string& stamp : packages) stamps += "\npackage " + stamp;
  // The places for any one name show all the folders that are searched.
  for (const std::string& path : module.search().split_file_paths(debug.elf(), {"name", "/"})) {
    stamps += "\nplace " + path;
  }
  for (const std::string& path : split_files) stamps += "\nsplit " + stamp_at(path);
  return digest_of(stamps);
}

std::shared_ptr<const AddressIndex> map_index(const std::string& path,
                                              AddressIndex::MapPath map_path = {}) {
  // The checks and the mapping share a descriptor, so that no one can swap the file between them.
  const RegularFile file(path, O_NOFOLLOW);
  if (!is_private(file.status()))
    throw Error(ErrorCode::io, "another user owns it, or may write to it");
  const std::size_t size = file.size();
  if (size == 0) throw Error(ErrorCode::truncated, "it is empty");
  if (copies_files()) {
    const auto copy = std::make_shared<const Pages>(file.copy());
    return std::make_shared<const AddressIndex>(copy->bytes(), copy, std::move(map_path), size);
  }
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) throw io_error(path);
  std::shared_ptr<void> owner(start, [size](void* mapping) { ::munmap(mapping, size); });
  return std::make_shared<const AddressIndex>(Bytes(static_cast<std::uint8_t*>(start), size),
                                              std::move(owner), std::move(map_path));
}

void require(bool fits, std::string_view problem) {
  if (!fits) throw Error(ErrorCode::mismatch, problem);
}

constexpr std::string_view other_file = "the debug file has changed since it was written";

void check_origin(const Origin& origin, const std::string& dwarf_file) {
  require(origin.maker == source_digest(), "another version of dverg wrote it");
  const std::string stamp = stamp_of(dwarf_file);
  require(!stamp.empty(), "the debug file is gone");
  require(origin.dwarf_stamp == stamp, other_file);
}

void check_origin(const Origin& origin, const Module& module) {
  const elf::File& file = module.debug()->elf();
  check_origin(origin, module.search().anchored(file.path()));
  require(origin.contents_stamp == contents_stamp(file), other_file);
  require(origin.companions_stamp == companions_stamp(module, origin.split_files),
          "the alt file or split DWARF files, or the places searched for them, have changed");
}

// Empty if there is no such file. Most users have no folder, and pay for one system call.
std::string existing_index(const Module& module) {
  if (::access(index_folder().c_str(), F_OK) != 0 || module.debug() == nullptr) return {};
  const std::string path = index_path(module.search().anchored(module.debug()->elf().path()));
  return ::access(path.c_str(), F_OK) == 0 ? path : "";
}

}  // namespace

std::string index_folder() {
  // A program that runs with another's rights must not let its caller choose.
  const char* cache = ::secure_getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return std::string(cache) + "/dverg";
  const char* home = ::secure_getenv("HOME");
  return home != nullptr && home[0] != '\0' ? std::string(home) + "/.cache/dverg" : "";
}

std::string index_path(const std::string& dwarf_file) {
  constexpr std::size_t longest_name = 64;
  const std::string real = real_path(dwarf_file);
  std::string name(base_name(real).substr(0, longest_name));
  std::ranges::replace_if(name, [](char c) { return c <= ' ' || c > '~'; }, '_');
  return format("{}/{}-{}{}", index_folder(), name, digest_of(real), extension);
}

std::vector<std::string> index_paths(bool unfinished) {
  const std::string folder = index_folder();
  std::vector<std::string> paths;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename();
    if (is_index_name(name) || (unfinished && is_temporary_name(name)))
      paths.push_back(entry.path());
  }
  if (failure && failure.value() != ENOENT) throw io_error(folder, failure.value());
  std::ranges::sort(paths);
  return paths;
}

std::shared_ptr<const AddressIndex> open_index(const Module& module) {
  const std::string path = module.options().use_index ? existing_index(module) : "";
  if (path.empty()) return nullptr;
  AddressIndex::MapPath map_path;
  if (!module.options().prefix_map.empty())
    map_path = [debug = module.debug()](std::string& source) { debug->map_source_path(source); };
  try {
    auto index = map_index(path, map_path);
    const Origin origin = index->origin();
    check_origin(origin, module);
    for (const Error& warning : origin.warnings) module.warnings().add(warning);
    return index;
  } catch (const Error&) {
    return nullptr;
  }
}

std::optional<DebugFileAttempt> explain_index(const Module& module) {
  const std::string path = existing_index(module);
  if (path.empty()) return std::nullopt;
  try {
    require(module.options().use_index, "indexes are turned off");
    const auto index = map_index(path);
    check_origin(index->origin(), module);
    index->check_all_pages();
    return DebugFileAttempt{path, "index", true, "it was written for this very debug file"};
  } catch (const Error& error) {
    return DebugFileAttempt{path, "index", false, cause_of(error)};
  }
}

IndexInfo inspect_index(const std::string& path) {
  IndexInfo info{.path = path};
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) info.size = status.st_size;
  try {
    const auto index = map_index(path);
    const Origin origin = index->origin();
    info.dwarf_file = origin.dwarf_file;
    info.build_id = origin.build_id;
    info.warnings = origin.warnings;
    check_origin(origin, origin.dwarf_file);
    index->check_all_pages();
  } catch (const Error& error) {
    info.problem = cause_of(error);
  }
  return info;
}

// Without the device, whose number may change at each boot. No program can set the time of change.
std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

Origin take_origin(const Module& module) {
  const elf::File& file = module.debug()->elf();
  Origin origin{.maker = std::string(source_digest()),
                .dwarf_file = real_path(file.path()),
                .build_id = to_hex(elf::build_id(file)),
                .dwarf_stamp = stamp_of(file.path()),
                .contents_stamp = contents_stamp(file)};
  for (const DebugFileAttempt& attempt : module.search().attempts()) {
    if (attempt.method == "split unit") origin.split_files.push_back(attempt.path);
    // Packages have a stamp of their own, for which the list must not be empty.
    if (attempt.method == "package") origin.split_files.emplace_back();
  }
  std::ranges::sort(origin.split_files);
  origin.split_files.erase(std::ranges::unique(origin.split_files).begin(),
                           origin.split_files.end());
  origin.companions_stamp = companions_stamp(module, origin.split_files);
  origin.warnings = module.warnings().take();
  return origin;
}

void prepare_index_folder() {
  const std::string folder = index_folder();
  if (folder.empty()) {
    throw Error(ErrorCode::io, "there is no folder for indexes: set XDG_CACHE_HOME or HOME");
  }
  // Under sudo the cache may be the caller's, who could lead root's writes elsewhere, and who
  // could not use a folder that root made there.
  struct stat status{};
  fs::path above = fs::absolute(folder).parent_path();
  while (::stat(above.c_str(), &status) != 0 && above.has_relative_path()) {
    above = above.parent_path();
  }
  if (::geteuid() == 0 && status.st_uid != 0) throw not_private(above);

  fs::path made;
  for (const fs::path& part : fs::path(folder)) {
    made /= part;
    if (::mkdir(made.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw io_error(made);
  }
  if (::stat((folder + '/').c_str(), &status) != 0) throw io_error(folder);
  if (!is_private(status)) throw not_private(folder);
}

void store_index(const std::string& path, std::span<const std::string_view> parts) {
  // Anything but a plain file of ours would be written through, under the eyes of its readers.
  struct stat old{};
  if (::lstat(path.c_str(), &old) == 0 &&
      (old.st_mode != (S_IFREG | S_IRUSR | S_IWUSR) || old.st_nlink != 1 || !is_private(old) ||
       old.st_gid != ::getegid()) &&
      ::unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw io_error(path);
  }
  OutputFile file(path);
  // It holds names and paths from a file that others may not be allowed to read.
  if (::fchmod(file.descriptor(), S_IRUSR | S_IWUSR) != 0) throw io_error(path);
  for (const std::string_view part : parts) file.write(part);
  file.commit();
}

}  // namespace dverg::module
