#include "capture/core_file.h"
#include "capture/sources.h"
#include "capture/thread_source.h"

namespace dverg::capture {

std::unique_ptr<SampleSource> open_core(const std::shared_ptr<const CoreFile>& core) {
  std::vector<Sample> samples;
  for (const CoreFile::Thread& thread : core->threads()) {
    samples.push_back({.pid = core->pid(),
                       .tid = thread.tid,
                       .thread = thread.tid == core->pid() ? core->name() : std::string_view(),
                       .user_state = core->state_of(thread),
                       .user_space = &core->code()});
  }
  return std::make_unique<ThreadSource>(SourceInfo{SourceKind::core, core->architecture()},
                                        std::move(samples), core, core->warnings());
}

}  // namespace dverg::capture
