#pragma once

#include <algorithm>
#include <utility>

#include "capture/sample.h"

namespace dverg::capture {

// The threads of one process at one instant, a sample for each.
class ThreadSource final : public SampleSource {
 public:
  // `storage` owns what the samples point to.
  ThreadSource(SourceInfo info, std::vector<Sample> samples, std::shared_ptr<const void> storage,
               std::vector<Error> warnings)
      : info_(std::move(info)),
        samples_(std::move(samples)),
        storage_(std::move(storage)),
        warnings_(std::move(warnings)) {}

  const SourceInfo& info() const override { return info_; }

  bool next(SampleBatch& batch) override {
    static const module::AddressSpace no_kernel;
    constexpr std::size_t batch_size = 64;
    const std::span part =
        std::span(samples_).subspan(given_, std::min(batch_size, samples_.size() - given_));
    given_ += part.size();
    batch.samples.assign(part.begin(), part.end());
    for (Sample& sample : batch.samples) sample.kernel_space = &no_kernel;
    batch.storage.assign(part.empty() ? 0 : 1, storage_);
    return !part.empty();
  }

  std::vector<Error> take_warnings() override { return std::exchange(warnings_, {}); }

 private:
  SourceInfo info_;
  std::vector<Sample> samples_;
  std::size_t given_ = 0;
  std::shared_ptr<const void> storage_;
  std::vector<Error> warnings_;
};

}  // namespace dverg::capture
