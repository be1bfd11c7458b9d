#include "symbolize/log_files.h"

#include <algorithm>
#include <filesystem>

#include "base/descriptor.h"
#include "base/format.h"
#include "base/spelling.h"
#include "elf/notes.h"
#include "module/debuginfod.h"
#include "symbolize/limits.h"

namespace dverg::symbolize {
namespace {

namespace fs = std::filesystem;

// Merely opening a device can have an effect.
bool is_regular(const std::string& path) {
  std::error_code failure;
  return path.find('\0') == std::string::npos && fs::is_regular_file(path, failure);
}

bool answers_to(const MovedBinary& binary, std::string_view file) {
  if (binary.logged_as.empty()) return base_name(binary.path) == base_name(file);
  return binary.logged_as == file || binary.logged_as == base_name(file);
}

// As the kernel spells it.
std::string module_name(std::string_view file) {
  std::string name(file.substr(0, file.find(".ko")));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::uint8_t> from_hex(const std::string& digits) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes.push_back(static_cast<std::uint8_t>(std::stoul(digits.substr(at, 2), nullptr, 16)));
  }
  return bytes;
}

Error missing(const LoggedFrame& frame, const std::string& name) {
  const char* advice = "name it with --exe, or its root folder with --sysroot";
  if (frame.reporter == Reporter::kernel) {
    advice = frame.file.empty() ? "name it with --vmlinux"
                                : "name a folder that has its uncompressed .ko with --modules";
  }
  return {ErrorCode::missing_file, format("not found; {}", advice), {.file = name}};
}

bool has_code(const module::Module& module) {
  return std::ranges::any_of(module.binary().sections(), [](const elf::Section& section) {
    return section.is_code() && section.has_bytes();
  });
}

// Only code tells a return address from a faulting one, and a debug file has none.
std::shared_ptr<const module::Module> with_code_of(const module::Module& stripped,
                                                   std::shared_ptr<const module::Module> debug) {
  if (has_code(*debug) || !has_code(stripped)) return debug;
  ModuleOptions options = stripped.options();
  options.debug_file = debug->binary().path();
  return std::make_shared<const module::Module>(
      std::make_unique<elf::File>(stripped.binary().path()), std::move(options));
}

}  // namespace

LogFiles::LogFiles(const LogOptions& options) : options_(options), finder_(options.modules) {
  const auto add_named = [&](const std::string& path) {
    if (!path.empty()) named_by_build_id_.emplace(to_hex(elf::build_id(elf::File(path))), path);
  };
  for (const MovedBinary& binary : options.binaries) add_named(binary.path);
  add_named(options.vmlinux);
  add_named(options.modules.debug_file);
  for (const std::string& path : options.kernel_modules) list_kernel_modules(path);
}

void LogFiles::list_kernel_modules(const std::string& path) {
  Paths paths;
  std::error_code failure;
  if (is_regular(path)) {
    paths.push_back(path);
  } else {
    fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied,
                                           failure);
    for (; !failure && entry != fs::end(entry); entry.increment(failure)) {
      const std::string& file = entry->path().native();
      if (file.ends_with(".ko") || file.ends_with(".ko.debug")) paths.push_back(file);
    }
  }
  if (failure) throw io_error(path, failure.value());
  std::ranges::sort(paths);
  for (const std::string& file : paths) kernel_modules_.emplace(module_name(base_name(file)), file);
}

bool LogFiles::is_moved(std::string_view file) const {
  return std::ranges::any_of(options_.binaries,
                             [&](const MovedBinary& binary) { return answers_to(binary, file); });
}

LogFiles::Paths LogFiles::user_paths(const LoggedFrame& frame) const {
  Paths paths;
  for (const std::string_view file : {frame.spaced_file, frame.file}) {
    for (const MovedBinary& binary : options_.binaries) {
      if (!file.empty() && answers_to(binary, file)) paths.push_back(binary.path);
    }
  }
  for (const std::string_view file : {frame.spaced_file, frame.file}) {
    if (file.empty()) continue;
    paths.push_back((file.starts_with('/') ? options_.modules.sysroot : "") + std::string(file));
  }
  std::ranges::move(module::paths_by_name(options_.modules.debug_dirs, frame.file),
                    std::back_inserter(paths));
  return paths;
}

LogFiles::Paths LogFiles::kernel_paths(std::string_view name) const {
  if (name.empty()) return {options_.vmlinux};
  Paths paths;
  for (auto [each, end] = kernel_modules_.equal_range(name); each != end; ++each) {
    paths.push_back(each->second);
  }
  return paths;
}

void LogFiles::add_paths_by_build_id(const std::string& id, Paths& paths) const {
  if (id.size() < 4) return;
  for (auto [each, end] = named_by_build_id_.equal_range(id); each != end; ++each) {
    paths.push_back(each->second);
  }
  Paths folders = options_.modules.debug_dirs;
  folders.push_back(options_.modules.sysroot + "/usr/lib/debug");
  for (const std::string& folder : folders) {
    paths.push_back(format("{}/.build-id/{}/{}.debug", folder, id.substr(0, 2), id.substr(2)));
  }
  paths.push_back(module::in_perf_cache(id, "elf"));
}

// The first that has debug info, or else the first. Without an id, only copies of the first count.
std::shared_ptr<const module::Module> LogFiles::open(const Paths& paths, const std::string& id,
                                                     std::optional<Error>& refusal) {
  std::shared_ptr<const module::Module> first;
  std::string wanted = id;
  for (const std::string& path : paths) {
    if (!is_regular(path)) continue;
    used_paths_.insert(path);
    try {
      auto module = finder_.open(path, wanted);
      if (module->debug() != nullptr) return first ? with_code_of(*first, module) : module;
      if (!first) first = module;
      wanted = to_hex(elf::build_id(first->binary()));
      if (wanted.empty()) break;
    } catch (const Error& error) {
      if (!refusal) refusal = error;
    }
  }
  return first;
}

LogFile LogFiles::search(const LoggedFrame& frame) {
  const std::string id(frame.build_id);
  Paths paths = frame.reporter == Reporter::kernel ? kernel_paths(frame.file) : user_paths(frame);
  add_paths_by_build_id(id, paths);
  std::optional<Error> refusal;
  auto module = open(paths, id, refusal);
  if (!module && options_.modules.debuginfod && !id.empty()) {
    warnings_.guard([&] { module = open({module::fetch_debug_file(from_hex(id))}, id, refusal); });
  }
  if (module) {
    opened_.push_back(module);
    return {.module = module};
  }

  std::string name(frame.spaced_file.empty() ? frame.file : frame.spaced_file);
  if (name.empty()) name = "vmlinux";
  if (!frame.is_doubtful) warnings_.add(refusal.value_or(missing(frame, name)));
  if (!refusal) return {.problem = name + " was not found"};
  if (refusal->code() != ErrorCode::mismatch) return {.problem = name + " is unusable"};
  return {.problem = refusal->place().file + " is another build: its build id differs"};
}

LogFile* LogFiles::find(const LoggedFrame& frame) {
  if (frame.is_doubtful && frame.file.find('/') == std::string_view::npos &&
      !is_moved(frame.file)) {
    return nullptr;
  }
  const std::tuple key(frame.reporter == Reporter::kernel, frame.file, frame.spaced_file,
                       frame.build_id);
  auto known = files_.find(key);
  if (known == files_.end() && files_.size() < limits::log_files) {
    LogFile found = search(frame);
    if (frame.is_doubtful && !found.module) return nullptr;  // must not use up the limit
    known = files_.emplace(key, std::move(found)).first;
  }
  LogFile& file = known == files_.end() ? past_limit_ : known->second;
  return frame.is_doubtful && !file.module ? nullptr : &file;
}

void LogFiles::warn_of_unused_binaries() {
  for (const MovedBinary& binary : options_.binaries) {
    if (used_paths_.contains(binary.path)) continue;
    warnings_.add({ErrorCode::not_found,
                   "no frame has its name or build id; if the log has another name for it, pass "
                   "--exe NAME=FILE",
                   {.file = binary.path}});
  }
}

std::vector<Error> LogFiles::take_warnings() {
  for (const auto& module : opened_) {
    for (const Error& warning : module->warnings().take()) warnings_.add(warning);
  }
  return warnings_.take();
}

}  // namespace dverg::symbolize
