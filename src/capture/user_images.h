// What a process's mappings show: files, the vDSO, and code that a JIT compiler made.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "capture/perf_records.h"
#include "capture/recording_facts.h"
#include "module/image_cache.h"

namespace dverg::capture {

class UserImages {
 public:
  using ImagePointer = std::shared_ptr<const module::Image>;

  UserImages(const RecordingFacts& facts, module::ImageCache& images)
      : facts_(&facts), images_(&images) {}

  ImagePointer image_of(const MappingRecord& mapping);
  // For when the facts have gained this file's build id: each old image with its replacement.
  std::vector<std::pair<ImagePointer, ImagePointer>> renew(const std::string& path);

 private:
  bool is_from_running_kernel() const;
  ImagePointer make_file(module::FileIdentity file);
  ImagePointer make_vdso(const module::FileIdentity& file);
  ImagePointer make_jit(std::int32_t pid);

  const RecordingFacts* facts_;
  module::ImageCache* images_;
  std::map<module::FileIdentity, ImagePointer> files_;  // as the records state them
  std::map<std::int32_t, ImagePointer> jit_by_pid_;
};

}  // namespace dverg::capture
