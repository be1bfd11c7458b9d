#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "capture/sources.h"
#include "support/elf_writer.h"
#include "support/perf_writer.h"
#include "support/scratch_folder.h"

namespace dverg::test {

// Reads a recording to its end, and keeps every batch.
class ReadRecording {
 public:
  struct Path {
    std::string text;
  };

  explicit ReadRecording(const Path& path, const ModuleOptions& modules = {},
                         const capture::RecordingOptions& options = {})
      : images_(modules), source_(capture::open_recording(path.text, options, images_)) {
    while (source_->next(batches_.emplace_back())) {
      samples.insert(samples.end(), batches_.back().samples.begin(), batches_.back().samples.end());
    }
    for (const Error& warning : source_->take_warnings()) warnings.emplace_back(warning.what());
  }
  explicit ReadRecording(const std::string& bytes, const ModuleOptions& modules = {},
                         const capture::RecordingOptions& options = {})
      : ReadRecording(Path{ScratchFolder().write("perf.data", bytes)}, modules, options) {}

  const capture::SourceInfo& info() const { return source_->info(); }

  template <typename Describe>
  auto each(const Describe& describe) const {
    std::vector<std::decay_t<std::invoke_result_t<Describe, const capture::Sample&>>> values;
    values.reserve(samples.size());
    for (const auto& sample : samples) values.push_back(std::invoke(describe, sample));
    return values;
  }
  std::vector<std::uint64_t> times() const {
    return each([](const capture::Sample& sample) { return sample.time.value(); });
  }
  // What each sample's first user address is in, or "".
  std::vector<std::string> files() const {
    return each([](const capture::Sample& sample) {
      const module::Mapping* mapping = sample.user_space->find(sample.user_chain.front());
      return mapping != nullptr ? mapping->image->name() : "";
    });
  }
  // The same, of one sample that must be in something.
  const module::Image& image(std::size_t index = 0) const {
    const capture::Sample& sample = samples.at(index);
    const module::Mapping* mapping = sample.user_space->find(sample.user_chain.front());
    if (mapping == nullptr) throw std::runtime_error("nothing is mapped there");
    return *mapping->image;
  }

  std::vector<capture::Sample> samples;
  std::vector<std::string> warnings;

 private:
  module::ImageCache images_;
  std::unique_ptr<capture::SampleSource> source_;
  std::vector<capture::SampleBatch> batches_;
};

inline ElfWriter elf_with_id(const std::string& id) {
  const std::string note =
      ByteWriter().u32(4).u32(id.size()).u32(NT_GNU_BUILD_ID).string("GNU").raw(id).bytes();
  return ElfWriter().section({.name = ".note.gnu.build-id", .bytes = note, .type = SHT_NOTE});
}

// Why the image cannot be used, or "".
inline std::string failure_of(const module::Image& image) {
  return image.contents().failure ? image.contents().failure->what() : "";
}

}  // namespace dverg::test
