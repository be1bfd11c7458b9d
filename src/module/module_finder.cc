#include "module/module_finder.h"

#include "base/format.h"
#include "elf/notes.h"
#include "module/build_check.h"
#include "module/module.h"

namespace dverg::module {

ModuleFinder::ModuleFinder(ModuleOptions options) : options_(std::move(options)) {
  if (options_.debug_file.empty()) return;
  debug_file_id_ = to_hex(elf::build_id(elf::File(options_.debug_file)));
  if (debug_file_id_.empty()) {
    throw Error(ErrorCode::mismatch, "it has no build id to tell which module it belongs to",
                {.file = options_.debug_file});
  }
}

std::shared_ptr<const Module> ModuleFinder::adopt(std::unique_ptr<elf::File> file) {
  // A stripped copy has the same build id, and fewer answers.
  const std::pair key(to_hex(elf::build_id(*file)), file->path());
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Module> module = key.first.empty() ? nullptr : known_[key].lock();
  if (module) return module;
  ModuleOptions options = options_;
  if (key.first != debug_file_id_) options.debug_file.clear();
  known_[key] = module = std::make_shared<const Module>(std::move(file), std::move(options));
  return module;
}

std::shared_ptr<const Module> ModuleFinder::open(const std::string& path,
                                                 const std::string& build_id) {
  if (opener_) return opener_(path, build_id);
  auto file = std::make_unique<elf::File>(path);
  check_build_id(*file, build_id);
  return adopt(std::move(file));
}

std::shared_ptr<const Module> ModuleFinder::find(const FileIdentity& identity,
                                                 std::vector<std::string> paths) {
  if (identity.path.starts_with('/')) paths.push_back(options_.sysroot + identity.path);
  for (const char* name : {"elf", "vdso"}) {
    if (std::string path = in_perf_cache(identity.build_id, name); !path.empty()) {
      paths.push_back(std::move(path));
    }
  }
  std::optional<Error> telling;
  for (const std::string& path : paths) {
    try {
      return open(path, identity.build_id);
    } catch (const Error& error) {
      const bool says_more = telling && telling->code() == ErrorCode::missing_file &&
                             error.code() != ErrorCode::missing_file;
      if (!telling || says_more) telling = error;
    }
  }
  throw telling.value_or(
      Error(ErrorCode::missing_file, "no copy of it was found", {identity.path}));
}

}  // namespace dverg::module
