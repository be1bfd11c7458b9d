// What /proc and /sys tell of the kernel that runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capture/perf_records.h"

namespace dverg::capture {

// In hex: the kernel's own, or a module's. Empty if it is not loaded, or a container hides it.
std::string running_build_id(std::string_view kernel_module = {});

// The kernel and then its modules, as perf would record them. Empty if their addresses are hidden.
std::vector<MappingRecord> running_kernel_mappings();

}  // namespace dverg::capture
