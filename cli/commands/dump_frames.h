#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "dverg/call_frames.h"

namespace dverg::cli {

// Prints call frame entries with their rows. Both methods throw `Error` if the entry is damaged.
class FramePrinter {
 public:
  explicit FramePrinter(const CallFrames& frames);

  void add_text(Text& text, const CallFrameEntry& entry) const;
  void add_json(Text& text, const CallFrameEntry& entry) const;

 private:
  Text& add_register(Text& text, std::uint64_t number) const;
  Text& add_rule(Text& text, const CallFrameEntry& entry, const CfaRule& rule) const;
  Text& add_rule(Text& text, const CallFrameEntry& entry, const RegisterRule& rule) const;

  const CallFrames* frames_;
  std::vector<std::string> first_names_;  // spares a new string for each of millions of rules
};

}  // namespace dverg::cli
