// Loads the samples of a recording into memory and walks their stacks on one thread. Prints the
// median CPU time for a frame, in seconds, once the unwinder's caches are warm.
//
// Usage: walk_samples PERF_DATA
#include <algorithm>
#include <ctime>
#include <iostream>
#include <vector>

#include "capture/sources.h"
#include "unwind/unwinder.h"

namespace {

using dverg::capture::SampleBatch;

double seconds_per_frame(const std::vector<SampleBatch>& batches) {
  dverg::unwind::Unwinder unwinder;
  std::vector<dverg::StackFrame> frames(1024);
  std::size_t count = 0;
  const auto start = std::clock();
  for (const SampleBatch& batch : batches) {
    for (const dverg::capture::Sample& sample : batch.samples) {
      if (sample.user_state) {
        count += unwinder.walk(*sample.user_state, *sample.user_space, frames).frames;
      }
    }
  }
  const double time = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (count == 0) throw std::runtime_error("the recording has no stacks");
  return time / static_cast<double>(count);
}

void run(const std::string& path) {
  dverg::module::ImageCache images({});
  const std::unique_ptr source = dverg::capture::open_recording(path, {}, images);
  std::vector<SampleBatch> batches(1);
  while (source->next(batches.back())) batches.emplace_back();

  seconds_per_frame(batches);
  std::vector<double> rounds(21);
  std::ranges::generate(rounds, [&] { return seconds_per_frame(batches); });
  std::ranges::sort(rounds);
  std::cout << rounds[rounds.size() / 2] << '\n';
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count != 2) throw std::runtime_error("usage: walk_samples PERF_DATA");
    run(words[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
