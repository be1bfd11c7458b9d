// Keeps hold of the files that live processes map, from the moment that they do. By the time that a
// sample needs one, its path may be gone, lead to another build, or lie in a container that ended.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/descriptor.h"
#include "capture/perf_records.h"
#include "module/image.h"
#include "module/module_finder.h"

namespace dverg::capture {

// For one thread at a time. The images may be used from any, and may outlive it.
class HeldFiles {
 public:
  using ImagePointer = std::shared_ptr<const module::Image>;

  explicit HeldFiles(std::shared_ptr<module::ModuleFinder> finder) : finder_(std::move(finder)) {}

  // For a program that is about to run, and may be gone at once.
  void expect(const std::string& path);
  // What a mapping of code shows. Null for what the kernel provides, such as the vDSO. If the very
  // file cannot be had, the image says so as its failure. `time` is that of the mapping, on
  // CLOCK_MONOTONIC, or 0 if it is older than the recording.
  ImagePointer image_of(const MappingRecord& mapping, std::uint64_t time);
  // For when another process has taken this id.
  void forget_generated_code(std::int32_t pid) { generated_.erase(pid); }
  bool holds(const module::FileIdentity& file) const;

 private:
  class File;
  struct Entry {
    std::shared_ptr<const File> file;  // null if it was not found
    ImagePointer image;
  };

  Descriptor open_mapped(const MappingRecord& mapping);
  ImagePointer generated_code_of(const MappingRecord& mapping);

  std::shared_ptr<module::ModuleFinder> finder_;
  std::shared_ptr<std::atomic<std::size_t>> copied_bytes_ =
      std::make_shared<std::atomic<std::size_t>>();
  Descriptor expected_;
  std::string last_container_;  // the root of a process in it
  std::map<module::FileIdentity, Entry> files_;
  std::map<std::int32_t, ImagePointer> generated_;
  // The folders /tmp of the processes, by device and inode.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<const Descriptor>> folders_;
};

}  // namespace dverg::capture
