#include "module/image_cache.h"

namespace dverg::module {

ImageCache::ImageCache(ModuleOptions options)
    : finder_(std::make_shared<ModuleFinder>(std::move(options))) {}

std::shared_ptr<const Image> ImageCache::file(const FileIdentity& identity,
                                              std::vector<std::string> first_paths,
                                              std::function<void()> check) {
  std::shared_ptr<const Image>& known = files_[identity];
  if (known) return known;
  auto open = [finder = finder_, identity, paths = std::move(first_paths),
               check = std::move(check)] {
    if (check) check();
    return Image::Contents{.module = finder->find(identity, paths)};
  };
  return known = add(std::make_shared<const Image>(Image::Kind::file, identity.path,
                                                   identity.build_id, std::move(open)));
}

std::shared_ptr<const Image> ImageCache::in_memory(std::string name, Bytes elf) {
  auto open = [finder = finder_, name, bytes = std::vector(elf.begin(), elf.end())] {
    auto file = std::make_unique<elf::File>(name, Pages::copy_of(bytes));
    return Image::Contents{.module = finder->adopt(std::move(file))};
  };
  return add(
      std::make_shared<const Image>(Image::Kind::file, std::move(name), "", std::move(open)));
}

std::shared_ptr<const Image> ImageCache::add(std::shared_ptr<const Image> image) {
  return images_.emplace_back(std::move(image));
}

}  // namespace dverg::module
