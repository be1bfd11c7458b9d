#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace dverg {

// As read(2), but throws `Error`.
std::size_t read_some(int descriptor, const std::string& path, std::span<std::uint8_t> into);

// For what cannot be mapped, such as a pipe or a file of /proc. Throws `Error`.
std::string read_file(const std::string& path);

}  // namespace dverg
