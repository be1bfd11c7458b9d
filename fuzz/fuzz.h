// What the targets share. docs/fuzzing.md describes them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "dverg/error.h"
#include "dverg/module_options.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments);
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
// NOLINTEND(readability-identifier-naming)

namespace dverg::fuzz {

// An input's first byte picks one step, which gets the rest. That keeps each run short.
using Step = std::function<void(Bytes input)>;
struct Target {
  std::string_view name;
  std::vector<Step> steps;
};
std::vector<Target> targets();

inline const ModuleOptions one_thread{.threads = 1, .use_index = false};

// Sound files that the seeds' maker builds.
inline constexpr const char* sound_kernel = "programs/kernel";
inline constexpr const char* sound_base = "programs/base.btf";

// How many answers the last input gave. A seed that gives none is stuck at a header.
inline std::size_t answers = 0;

// Counts a text that is not empty. It is read, so that a view that dangles is a fault.
void see(std::string_view text);

// Ends the program, which libFuzzer reports as a crash.
[[noreturn]] void fault(std::string_view what);

// Any other exception is a fault.
template <typename Work>
void attempt(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (*error.what() == '\0') fault("an error names no cause");
  }
}

// The running target's own file in the current folder.
std::string scratch_path(std::string_view suffix = {});
// Returns that path.
std::string write_scratch(Bytes bytes, std::string_view suffix = {});

}  // namespace dverg::fuzz
