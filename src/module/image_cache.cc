#include "module/image_cache.h"

#include <mutex>

#include "base/format.h"
#include "elf/notes.h"
#include "module/module.h"

namespace dverg::module {

// Identities that differ may still lead to one build of a file.
class ImageCache::Modules {
 public:
  explicit Modules(ModuleOptions options) : options_(std::move(options)) {}

  const ModuleOptions& options() const { return options_; }

  std::shared_ptr<const Module> adopt(std::unique_ptr<elf::File> file) {
    // A stripped copy has the same build id, and fewer answers.
    const std::pair key(to_hex(elf::build_id(*file)), file->path());
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Module> module = key.first.empty() ? nullptr : known_[key].lock();
    if (!module) known_[key] = module = std::make_shared<const Module>(std::move(file), options_);
    return module;
  }

  std::shared_ptr<const Module> find(const FileIdentity& identity, std::vector<std::string> paths) {
    if (identity.path.starts_with('/')) paths.push_back(options_.sysroot + identity.path);
    for (const char* name : {"elf", "vdso"}) {
      if (std::string path = in_perf_cache(identity.build_id, name); !path.empty()) {
        paths.push_back(std::move(path));
      }
    }
    std::optional<Error> telling;
    for (const std::string& path : paths) {
      try {
        return adopt(open_same_build(path, identity.build_id));
      } catch (const Error& error) {
        const bool says_more = telling && telling->code() == ErrorCode::missing_file &&
                               error.code() != ErrorCode::missing_file;
        if (!telling || says_more) telling = error;
      }
    }
    throw telling.value_or(
        Error(ErrorCode::missing_file, "no copy of it was found", {identity.path}));
  }

 private:
  static std::unique_ptr<elf::File> open_same_build(const std::string& path,
                                                    const std::string& wanted) {
    auto file = std::make_unique<elf::File>(path);
    const std::string found = to_hex(elf::build_id(*file));
    if (wanted.empty() || is_recorded_as(found, wanted)) return file;
    throw Error(ErrorCode::mismatch,
                format("it has changed since it was mapped: its build id is {}, not {}",
                       found.empty() ? "missing" : found, wanted),
                {.file = path});
  }

  // perf keeps 20 bytes: it cuts longer ids, and old versions pad shorter ones with zeros.
  static bool is_recorded_as(std::string id, const std::string& recorded) {
    constexpr std::size_t perf_digits = 40;
    if (!id.empty() && recorded.size() == perf_digits) id.resize(perf_digits, '0');
    return id == recorded;
  }

  ModuleOptions options_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<const Module>> known_;
};

ImageCache::ImageCache(ModuleOptions options)
    : modules_(std::make_shared<Modules>(std::move(options))) {}

const ModuleOptions& ImageCache::options() const { return modules_->options(); }

std::shared_ptr<const Image> ImageCache::file(const FileIdentity& identity,
                                              std::vector<std::string> first_paths) {
  std::shared_ptr<const Image>& known = files_[identity];
  if (known) return known;
  auto open = [modules = modules_, identity, paths = std::move(first_paths)] {
    return Image::Contents{.module = modules->find(identity, paths)};
  };
  return known = add(std::make_shared<const Image>(Image::Kind::file, identity.path,
                                                   identity.build_id, std::move(open)));
}

std::shared_ptr<const Image> ImageCache::in_memory(std::string name, Bytes elf) {
  auto open = [modules = modules_, name, bytes = std::vector(elf.begin(), elf.end())] {
    auto file = std::make_unique<elf::File>(name, Pages::copy_of(bytes));
    return Image::Contents{.module = modules->adopt(std::move(file))};
  };
  return add(
      std::make_shared<const Image>(Image::Kind::file, std::move(name), "", std::move(open)));
}

std::shared_ptr<const Image> ImageCache::add(std::shared_ptr<const Image> image) {
  return images_.emplace_back(std::move(image));
}

}  // namespace dverg::module
