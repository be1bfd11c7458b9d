// From the list of a process's mappings, and what can be read of its memory, to its code. Cores
// and live processes share this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/thread_state.h"
#include "module/address_space.h"
#include "module/image_cache.h"

namespace dverg::capture {

// One line of /proc/PID/maps, or as much of it as a core tells.
struct MemoryArea {
  static constexpr std::string_view deleted_suffix = " (deleted)";

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::optional<std::uint32_t> flags{};  // PF_R, PF_W and PF_X
  std::string name{};                    // a path, "[vdso]", "[stack]", or empty
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  bool is_file() const { return name.starts_with('/'); }
  bool is_deleted() const { return name.ends_with(deleted_suffix); }
};

struct ProcessView {
  std::span<const MemoryArea> areas;  // in rising order
  std::shared_ptr<const Memory> memory;
  // Stands for all code that is in no file.
  std::shared_ptr<const module::Image> anonymous;
  // Where to look for an area's file before its own path. May be empty.
  std::function<std::vector<std::string>(const MemoryArea&)> first_paths{};
};

struct ProcessMap {
  std::shared_ptr<const module::AddressSpace> code;
  // Every area of the files that have code, so their constants too.
  std::shared_ptr<const module::AddressSpace> files;
};

// The images keep the memory, from which they rebuild a file that is gone.
ProcessMap map_process(const ProcessView& process, module::ImageCache& images);

}  // namespace dverg::capture
