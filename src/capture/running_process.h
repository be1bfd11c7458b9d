// The files and the code of a process that runs. It may live in another mount namespace, and its
// files may have been replaced.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "capture/process_map.h"

namespace dverg::capture {

// Throws `Error` unless the number is that of a process.
void check_process(std::int32_t pid);

// A main thread that has ended shows no memory. This is one that does, if there is any.
std::int32_t living_thread(std::int32_t pid);

// Where this process can open the area's file, best first.
std::vector<std::string> paths_to(const MemoryArea& area, std::int32_t tid);
// Stands for the code that is in no file, and names it from the process's perf map.
std::shared_ptr<const module::Image> generated_code(std::int32_t pid);

// Empty if the process has ended.
std::shared_ptr<const module::AddressSpace> map_running_process(std::int32_t pid,
                                                                module::ImageCache& images);
// Paths to the files whose code it has mapped, the program first. Throws `Error`.
std::vector<std::string> files_of_process(std::int32_t pid);

}  // namespace dverg::capture
