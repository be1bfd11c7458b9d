#include "capture/core_file.h"
#include "capture/sources.h"
#include "capture/thread_source.h"

namespace dverg::capture {

std::unique_ptr<SampleSource> open_core(const std::shared_ptr<const CoreFile>& core,
                                        const VariableReader& read_variables) {
  std::vector<Sample> samples;
  for (const CoreFile::Thread& thread : core->threads()) {
    const ThreadState state = core->state_of(thread);
    samples.push_back({.pid = core->pid(),
                       .tid = thread.tid,
                       .thread = thread.tid == core->pid() ? core->name() : std::string_view(),
                       .user_state = state,
                       .user_space = &core->code()});
    if (read_variables)
      samples.back().variables = read_variables({state, core->code(), thread.extra, core.get()});
  }
  return std::make_unique<ThreadSource>(SourceInfo{SourceKind::core, core->architecture()},
                                        std::move(samples), core, core->warnings());
}

}  // namespace dverg::capture
