// From a frame as a log spells it to the instruction that it means.
//
// A return address must be stepped back into its call. Reporters differ in who does that: the
// sanitizers do it to every frame, and glibc and the kernel to none.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "module/module.h"
#include "symbolize/log_syntax.h"

namespace dverg::symbolize {

struct FrameAddress {
  // Several if the log cannot tell functions apart.
  std::vector<std::uint64_t> candidates{};
  std::string problem{};  // why there are none
  bool is_mismatch = false;
  bool has_logged_size = false;
};

// What a frame means depends on those before it, so one object sees the frames of a log in order.
class LogAddresses {
 public:
  // `module` is null if its file is missing.
  FrameAddress find(const LoggedFrame& frame, const module::Module* module);
  // A line without a frame came between.
  void interrupt() { depth_ = 0; }

 private:
  FrameAddress in_backtrace(const LoggedFrame& frame, const module::Module& module);
  FrameAddress in_sanitizer_report(const LoggedFrame& frame, const module::Module& module);
  FrameAddress in_kernel(const LoggedFrame& frame, const module::Module& module);

  enum class Kind : std::uint8_t { ordinary, signal_trampoline, unknown };
  Kind previous_ = Kind::ordinary;
  Kind current_ = Kind::ordinary;
  std::uint64_t previous_runtime_address_ = 0;
  std::uint64_t depth_ = 0;
  std::string kernel_counter_symbol_;
  std::uint64_t kernel_counter_offset_ = 0;
};

}  // namespace dverg::symbolize
