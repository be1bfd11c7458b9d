// Tells whether the file at a path is still the one that a recorded process mapped, where a build
// id cannot. perf lists ids only for files in which a sample fell, and none at all with -z, -B or a
// pipe. Those that it lists, it reads by path when the recording ends.
#pragma once

#include <chrono>
#include <optional>

#include "capture/recording_facts.h"
#include "module/image_cache.h"

namespace dverg::capture {

// The part of `RecordingFacts` that bears on it.
struct FileHistory {
  bool is_from_another_host = false;
  std::optional<RecordingFacts::Time> finished{};
  std::chrono::nanoseconds duration{};
};

// Throws `Error` on evidence of a change. A file that is not there is no such evidence.
void check_unchanged(const module::FileIdentity& recorded, const FileHistory& history);

// Whether the open file is the very inode that was recorded on this machine.
bool is_same_inode(const module::FileIdentity& recorded, int descriptor);

// Whether its path still leads to the very inode that was recorded.
bool is_in_place(const module::FileIdentity& recorded);

}  // namespace dverg::capture
