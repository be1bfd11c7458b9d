#include "module/debug_search.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/format.h"
#include "elf/notes.h"
#include "module/debuginfod.h"

namespace dverg::module {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view system_debug_dir = "/usr/lib/debug";

// Empty if it has been removed.
std::string working_directory() {
  std::error_code failure;
  return fs::current_path(failure);
}

std::string build_id_path(std::string_view hex) {
  return format(".build-id/{}/{}", hex.substr(0, 2), hex.substr(2));
}

std::string perf_cache_dir() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing here changes the environment.
  if (const char* dir = std::getenv("PERF_BUILDID_DIR")) return dir;
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  return home != nullptr ? std::string(home) + "/.debug" : "";
}

bool has_same_code_sections(const elf::File& one, const elf::File& other) {
  const auto layout = [](const elf::File& file) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> sections;
    for (const elf::Section& section : file.sections()) {
      if (section.is_code()) sections.emplace_back(section.address, section.size);
    }
    return sections;
  };
  return layout(one) == layout(other);
}

template <typename T>
void remove_repeats(std::vector<T>& items, const auto& key) {
  for (auto item = items.begin(); item != items.end();) {
    const bool seen = std::ranges::find(items.begin(), item, std::invoke(key, *item), key) != item;
    item = seen ? items.erase(item) : item + 1;
  }
}

}  // namespace

bool has_dwarf(const elf::File& file) {
  return file.find_section(".debug_info") != nullptr ||
         file.find_section(".debug_info.dwo") != nullptr;
}

std::string in_perf_cache(std::string_view build_id, std::string_view name) {
  const std::string cache = perf_cache_dir();
  if (cache.empty() || build_id.size() < 4) return {};
  return fs::path(cache) / build_id_path(build_id) / name;
}

std::vector<std::string> paths_by_name(const std::vector<std::string>& folders,
                                       std::string_view binary) {
  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    paths.push_back(folder / fs::path(binary).filename());
    paths.push_back(paths.back() + ".debug");
  }
  return paths;
}

std::string cause_of(const Error& error) {
  const std::string_view message = error.what();
  const std::string& file = error.place().file;
  return std::string(file.empty() ? message : message.substr(file.size() + 2));
}

DebugSearch::DebugSearch(const elf::File& binary, const ModuleOptions& options)
    : binary_(&binary),
      options_(&options),
      build_id_(elf::build_id(binary)),
      debug_dirs_(options.debug_dirs),
      working_dir_(working_directory()) {
  debug_dirs_.push_back(in_sysroot(std::string(system_debug_dir)));
}

// It stays relative while it can: that is how the user knows it, and the folders above may be
// closed.
std::string DebugSearch::anchored(std::string_view path) const {
  if (path.starts_with('/') || working_directory() == working_dir_) return std::string(path);
  return fs::path(working_dir_) / path;
}

// Links lead to the real file, beside which its companions lie.
std::string DebugSearch::real_path(const std::string& path) const {
  std::error_code failure;
  const fs::path real = fs::canonical(anchored(path), failure);
  return failure ? path : real.string();
}

std::string DebugSearch::in_sysroot(const std::string& path) const {
  if (options_->sysroot.empty() || !path.starts_with('/')) return path;
  return fs::path(options_->sysroot) / fs::path(path).relative_path();
}

std::string DebugSearch::check_same_build(const elf::File& file, bool was_named) const {
  const auto refuse = [&](const std::string& cause) {
    return Error(ErrorCode::mismatch, cause, {.file = file.path()});
  };
  const Bytes id = elf::build_id(file);
  if (!id.empty() && !build_id_.empty()) {
    if (std::ranges::equal(id, build_id_)) return "the build id matches";
    throw refuse(format("its build id is {}, but that of {} is {}", to_hex(id), binary_->path(),
                        to_hex(build_id_)));
  }
  const std::optional<elf::DebugLink> link = elf::debug_link(*binary_);
  if (link && elf::debug_link_checksum(file) == link->checksum) {
    return "the debug link's checksum matches";
  }
  if (!was_named || !id.empty() || !build_id_.empty()) {
    throw refuse(link ? "its checksum differs from the debug link's"
                      : format("only one of it and {} has a build id", binary_->path()));
  }
  if (file.machine() != binary_->machine() || !has_same_code_sections(file, *binary_)) {
    throw refuse(format("its code sections differ from those of {}", binary_->path()));
  }
  return "it was named, and its code sections match; there is no build id to compare";
}

std::vector<DebugSearch::Candidate> DebugSearch::by_build_id(Bytes id) const {
  std::vector<Candidate> candidates;
  if (id.size() < 2) return candidates;
  const std::string hex = to_hex(id);
  for (const std::string& dir : debug_dirs_) {
    candidates.push_back({fs::path(dir) / (build_id_path(hex) + ".debug"), "build id"});
  }
  for (const char* name : {"debug", "elf"}) {
    if (std::string path = in_perf_cache(hex, name); !path.empty()) {
      candidates.push_back({std::move(path), "perf cache"});
    }
  }
  return candidates;
}

std::vector<DebugSearch::Candidate> DebugSearch::by_debug_link() const {
  std::vector<Candidate> candidates;
  const std::optional<elf::DebugLink> link = elf::debug_link(*binary_);
  const fs::path binary = real_path(binary_->path());
  const fs::path folder = binary.parent_path();
  // Debug folders mirror the other machine's paths, so the sysroot is taken off.
  fs::path mirrored = folder.relative_path();
  if (!options_->sysroot.empty()) {
    const fs::path inside = folder.lexically_relative(real_path(options_->sysroot));
    if (!inside.empty() && *inside.begin() != "..") mirrored = inside;
  }

  if (link) {
    const fs::path name = fs::path(link->name).filename();
    candidates.push_back({folder / name, "debug link"});
    candidates.push_back({folder / ".debug" / name, "debug link"});
    for (const std::string& dir : debug_dirs_) {
      candidates.push_back({fs::path(dir) / mirrored / name, "debug link"});
      candidates.push_back({fs::path(dir) / name, "debug link"});
    }
  }
  // Kernel modules have no link: their debug files have the same path in the debug folder.
  if (!build_id_.empty()) {
    for (const std::string& dir : debug_dirs_) {
      candidates.push_back({fs::path(dir) / mirrored / binary.filename(), "same path"});
    }
    for (std::string& path : paths_by_name(options_->debug_dirs, binary_->path())) {
      candidates.push_back({std::move(path), "same name"});
    }
  }
  return candidates;
}

DebugSearch::FilePointer DebugSearch::try_file(const std::string& path, std::string_view method,
                                               const Check& check) const {
  try {
    auto file = std::make_unique<elf::File>(anchored(path));
    record({path, std::string(method), true, check(*file)});
    return file;
  } catch (const Error& error) {
    record({path, std::string(method), false, cause_of(error)});
    return nullptr;
  }
}

DebugSearch::FilePointer DebugSearch::try_each(const std::vector<Candidate>& candidates, Bytes id,
                                               const Check& check) const {
  for (const Candidate& candidate : candidates) {
    if (FilePointer file = try_file(candidate.path, candidate.method, check)) return file;
  }
  if (!options_->debuginfod || id.empty()) return nullptr;
  try {
    return try_file(fetch_debug_file(id), "debuginfod", check);
  } catch (const Error& error) {
    record({"buildid/" + to_hex(id) + "/debuginfo", "debuginfod", false, cause_of(error)});
    return nullptr;
  }
}

DebugSearch::FilePointer DebugSearch::find_debug_file() const {
  if (!options_->debug_file.empty()) {
    auto file = std::make_unique<elf::File>(anchored(options_->debug_file));
    record({file->path(), "named", true, check_same_build(*file, true)});
    return file;
  }
  const bool has_own = has_dwarf(*binary_);
  record({binary_->path(), "itself", has_own, has_own ? "it has DWARF" : "it has no DWARF"});
  if (has_own) return nullptr;

  std::vector<Candidate> candidates = by_build_id(build_id_);
  std::ranges::move(by_debug_link(), std::back_inserter(candidates));
  remove_repeats(candidates, &Candidate::path);
  std::optional<Candidate> with_symbols;
  FilePointer found = try_each(candidates, build_id_, [&](const elf::File& file) {
    std::string reason = check_same_build(file, false);
    if (has_dwarf(file)) return reason;
    if (!with_symbols && file.find_section(SHT_SYMTAB) != nullptr) {
      with_symbols = {file.path(), "symbols only"};
    }
    throw Error(ErrorCode::wrong_format, "it has no DWARF");
  });
  if (found || !with_symbols || binary_->find_section(SHT_SYMTAB) != nullptr) return found;
  return try_file(with_symbols->path, with_symbols->method,
                  [&](const elf::File& file) { return check_same_build(file, false); });
}

DebugSearch::FilePointer DebugSearch::find_alt_file(const elf::File& dwarf_file,
                                                    const elf::AltLink& link) const {
  const fs::path path(link.path);
  const fs::path folder = fs::path(real_path(dwarf_file.path())).parent_path();
  std::vector<Candidate> candidates{
      {path.is_absolute() ? in_sysroot(path) : (folder / path).string(), "alt link"}};
  const fs::path inside = path.lexically_relative(system_debug_dir);
  if (link.path.starts_with(system_debug_dir)) {
    for (const std::string& dir : options_->debug_dirs) {
      candidates.push_back({dir / inside, "alt link"});
    }
    // An unpacked package: the debug file is at .build-id/xx/ in the folder that the link means.
    candidates.push_back({folder.parent_path().parent_path() / inside, "alt link"});
  }
  candidates.push_back({folder / path.filename(), "alt link"});
  for (const std::string& dir : options_->debug_dirs) {
    candidates.push_back({dir / path.filename(), "alt link"});
  }
  std::ranges::move(by_build_id(link.id), std::back_inserter(candidates));
  remove_repeats(candidates, &Candidate::path);

  return try_each(candidates, link.id, [&](const elf::File& file) {
    const Bytes id = elf::alt_file_id(file);
    if (std::ranges::equal(id, link.id)) return "its id matches the alt link's";
    throw Error(ErrorCode::mismatch, format("its build id is {}, but the alt link wants {}",
                                            to_hex(id), to_hex(link.id)));
  });
}

std::vector<std::string> DebugSearch::package_paths(const elf::File& dwarf_file) const {
  const std::string& binary = binary_->path();
  std::vector<std::string> paths{binary + ".dwp", real_path(binary) + ".dwp",
                                 dwarf_file.path() + ".dwp"};
  if (dwarf_file.path().ends_with(".debug")) {
    paths.push_back(fs::path(dwarf_file.path()).replace_extension(".dwp"));
  }
  for (const std::string& dir : options_->debug_dirs) {
    paths.push_back(fs::path(dir) / fs::path(binary + ".dwp").filename());
  }
  remove_repeats(paths, std::identity());
  return paths;
}

std::vector<std::string> DebugSearch::split_file_paths(const elf::File& dwarf_file,
                                                       const dwarf::SplitLink& link) const {
  const fs::path path(link.path);
  std::vector<std::string> paths{in_sysroot(link.directory / path)};
  std::vector<std::string> folders{fs::path(real_path(binary_->path())).parent_path(),
                                   fs::path(real_path(dwarf_file.path())).parent_path()};
  folders.insert(folders.end(), options_->debug_dirs.begin(), options_->debug_dirs.end());
  for (const std::string& folder : folders) {
    if (path.is_relative()) paths.push_back(folder / path);
    paths.push_back(folder / path.filename());
  }
  remove_repeats(paths, std::identity());
  return paths;
}

void DebugSearch::record(DebugFileAttempt attempt) const {
  const std::scoped_lock lock(mutex_);
  attempts_.push_back(std::move(attempt));
}

std::vector<DebugFileAttempt> DebugSearch::attempts() const {
  const std::scoped_lock lock(mutex_);
  return attempts_;
}

}  // namespace dverg::module
