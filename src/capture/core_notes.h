#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/calling_convention.h"
#include "base/warnings.h"
#include "capture/core_file.h"
#include "elf/file.h"

namespace dverg::capture {

struct CoreNotes {
  std::int32_t pid = -1;
  std::string name{};
  std::vector<CoreFile::Thread> threads{};
  std::vector<MemoryArea> files{};  // without flags
  std::optional<std::uint64_t> vdso{};
  std::optional<std::uint64_t> entry{};  // of the program
  std::optional<CoreFile::Signal> signal{};
};

// A damaged note is a warning.
CoreNotes read_core_notes(const elf::File& core, const arch::CallingConvention& convention,
                          Warnings& warnings);

}  // namespace dverg::capture
