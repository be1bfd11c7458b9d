// The forms in which crash logs spell a frame. Any text may stand before one.
//
//   glibc       ./app(+0x1189)[0x55d0…]    ./app(serve+0xb8) [0x55d0…]    ./app[0x401189]
//   sanitizers  #1 0x55d0…  (/bin/app+0x1188) (BuildId: 9f2c…)
//   kernel      ? serve+0x1a/0x40 [module 9f2c…]
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace dverg::symbolize {

enum class Reporter : std::uint8_t { glibc, sanitizer, kernel };

// Points into the line.
struct LoggedFrame {
  Reporter reporter = Reporter::glibc;
  std::string_view file{};         // a path, or the name of a kernel module
  std::string_view spaced_file{};  // the path, if the words before it are part of it
  std::string_view build_id{};
  std::string_view symbol{};
  std::uint64_t offset = 0;           // from the symbol, or else the address in the file
  std::uint64_t runtime_address = 0;  // glibc only
  std::uint64_t function_size = 0;    // kernel only
  bool is_program_counter = false;    // kernel only: the line says that it is no return address
  bool is_in_trace = false;           // kernel only: neither a register nor marked with "?"
  bool is_doubtful = false;           // other text has this form too, as in table[0x401189]
};

// A quick test that every line with a frame passes.
bool may_hold_frame(std::string_view line);
// The first frame of a line that has no colours, line end or trailing space.
std::optional<LoggedFrame> parse_frame(std::string_view line);

// Whether this line opens a kernel's stack dump. It ends in vmlinux's build id, if any does.
bool is_kernel_heading(std::string_view line);
std::string_view trailing_build_id(std::string_view line);

}  // namespace dverg::symbolize
