// The sources of samples. Each throws `Error` if its input is unusable, and borrows the cache,
// through which it makes every image.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "capture/thread_view.h"
#include "capture/timeline.h"
#include "module/image_cache.h"

namespace dverg::capture {

class CoreFile;

struct RecordingOptions {
  std::string vmlinux{};   // the recorded kernel, with its debug info
  std::string kallsyms{};  // a copy of the recorded machine's /proc/kallsyms
};

// A perf.data file or stream. "-" is standard input.
std::unique_ptr<TimedSource> open_recording(const std::string& path,
                                            const RecordingOptions& options,
                                            module::ImageCache& images);

// One sample for each thread.
std::unique_ptr<SampleSource> open_core(const std::shared_ptr<const CoreFile>& core,
                                        const VariableReader& read_variables = nullptr);

// One sample for each thread. They all run again by the time that it returns. Variables are read
// while they stand still.
std::unique_ptr<SampleSource> snapshot_process(std::int32_t pid, module::ImageCache& images,
                                               const VariableReader& read_variables = nullptr);

}  // namespace dverg::capture
