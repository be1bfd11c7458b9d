#pragma once

#include <vector>

#include "module/image_cache.h"
#include "module/module.h"

namespace dverg::engine {

void warn_without_debug_info(const module::Module& module);

// Appends those of the modules that were opened.
inline void take_module_warnings(module::ImageCache& images, std::vector<Error>& all) {
  for (const auto& image : images.images()) {
    if (!image->was_opened() || image->module() == nullptr) continue;
    for (Error& warning : image->module()->warnings().take()) all.push_back(std::move(warning));
  }
}

}  // namespace dverg::engine
