// Reads lines of "FILE ADDRESS", and prints the frames of each address. However many files it is
// asked about, it keeps at most 64 MB of their tables.
//   echo /usr/lib/x86_64-linux-gnu/libc.so.6 0x98930 | annotate

#include <cstdint>
#include <iostream>
#include <string>

#include "dverg/module_cache.h"
#include "dverg/symbolizer.h"

int main() {
  const dverg::ModuleCache cache({}, 64 << 20);
  std::string path;
  for (std::uint64_t address = 0; std::cin >> path >> std::hex >> address;) {
    try {
      const dverg::Module module = cache.open(path);
      const dverg::Locations locations = dverg::Symbolizer(module).symbolize(address);
      for (const dverg::Frame& frame : locations[0].frames) {
        std::cout << frame.function << " at " << frame.file << ':' << frame.line << '\n';
      }
      for (const dverg::Error& warning : module.take_warnings()) {
        std::cerr << warning.what() << '\n';
      }
    } catch (const dverg::Error& error) {
      std::cerr << error.what() << '\n';
    }
  }
}
