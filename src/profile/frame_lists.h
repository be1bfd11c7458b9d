// The frames of one stack, for the formats that list them.
#pragma once

#include <cstddef>

#include "base/text.h"
#include "profile/streaming.h"

namespace dverg::profile {

// A line for each, and one more if the stack is incomplete.
void add_numbered_frames(Text& text, const Stack& stack, std::size_t address_digits);

// For one thread, and the places of one table.
class JsonFrames {
 public:
  // The members "end" and "frames" of an object.
  void add(Text& text, const Stack& stack);

 private:
  void add_frames(Text& text, const Stack& stack, std::size_t index);

  TextCache places_;
};

}  // namespace dverg::profile
