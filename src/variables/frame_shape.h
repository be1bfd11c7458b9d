// How a function's frame comes and goes, as its unwind info tells. Compilers describe a stack slot
// as if the frame were always there.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dverg/frame_rules.h"
#include "module/module.h"

namespace dverg::variables {

class FrameShape {
 public:
  // `entry` is where the function starts, and `body` where the line table ends its prologue.
  FrameShape(const module::Module& module, std::uint64_t entry, std::uint64_t body);

  // Whether the function makes a frame, and this rule is the one from before it does or after.
  bool is_frameless(const CfaRule& rule) const;
  // Whether it is so anywhere in this stretch of code, as at a return.
  bool is_frameless_within(std::uint64_t begin, std::uint64_t end) const;
  bool is_stack_pointer(std::uint64_t register_number) const;
  bool saves(std::uint64_t register_number) const;
  // The rule while the frame is whole and no arguments are pushed, for a function that addresses
  // its frame by this register. Empty if that is in doubt.
  std::optional<CfaRule> steady_rule(std::uint64_t register_number) const;

 private:
  std::vector<CfaRule> rules_;         // by rising address
  std::vector<std::uint64_t> bounds_;  // where each rule begins, and where the last ends
  std::vector<std::uint32_t> saved_;
  std::size_t at_body_ = 0;
  std::size_t at_first_save_ = 0;
  bool has_frame_ = false;
};

}  // namespace dverg::variables
