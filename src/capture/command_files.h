#pragma once

#include <string>
#include <vector>

namespace dverg::capture {

// The ELF file that runs for this program: itself, or a script's interpreter.
std::string executable_of(const std::string& program);

// The shared libraries that an executable loads as it starts in this environment. Its own dynamic
// loader is asked, which runs none of the program's code. It cannot foresee dlopen.
std::vector<std::string> libraries_of(const std::string& executable);

}  // namespace dverg::capture
