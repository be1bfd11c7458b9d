// Where debug files are sought, and what was found.
//
// Ownership: these own their text.
// Threads: they are plain values.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace dverg {

// How a module's debug files are found, and how its source paths are shown.
struct ModuleOptions {
  // Used in place of any search. Opening fails if it is unusable or belongs to another build.
  std::string debug_file{};
  // Searched before /usr/lib/debug, by build id, by debug link and for split DWARF.
  std::vector<std::string> debug_dirs{};
  // The root of another machine's files: system folders and absolute links are looked up in it.
  std::string sysroot{};
  // Ask the servers in DEBUGINFOD_URLS for what is not on disk. Nothing else uses the network.
  bool debuginfod = false;
  // Source paths that start with `first` start with `second` instead. The last match wins.
  std::vector<std::pair<std::string, std::string>> prefix_map{};
  // The most threads that one call may use. 0 means one for each core. See also threads.h.
  unsigned threads = 0;
  // Answer look-ups of addresses from the module's index, where one was written and still fits.
  bool use_index = true;
};

// One file that was considered as a source of debug info.
struct DebugFileAttempt {
  std::string path;
  std::string method;  // how the path came up: "build id", "debug link", "alt link", ...
  bool taken = false;
  std::string reason;  // why it was taken or refused
};

}  // namespace dverg
