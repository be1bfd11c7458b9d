#include <absl/container/flat_hash_map.h>

#include <deque>
#include <string>

#include "profile/formats.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

void add_frame(Text& text, const Frame& frame, const Place& place) {
  add_printable(text, frame.function.empty() ? "??" : frame.function);
  if (!frame.file.empty()) {
    add_printable(text.add(" at "), frame.file);
    if (frame.line != 0) text.add(':').decimal(frame.line);
  } else if (!frame.inlined && !place.module.empty()) {
    if (!frame.function.empty() && place.function_offset) text.add('+').hex(*place.function_offset);
    add_printable(text.add(" in "), place.module);
    if (frame.function.empty() && place.file_address) text.add('+').hex(*place.file_address);
  }
}

void add_stack(Text& text, const Stack& stack, std::size_t address_digits) {
  std::size_t number = 0;
  for (std::size_t index = 0; index < stack.frames.size(); ++index) {
    const StackFrame& physical = stack.frames[index];
    const Place& place = as_place(stack.places[index]);
    for (const Frame& frame : frames_or_blank(place)) {
      const std::size_t start = text.size();
      text.add("  #").decimal(number++).pad_to(start + 5).add(' ');
      add_frame(text.hex(physical.address, address_digits).add(' '), frame, place);
      if (frame.inlined) text.add(" (inlined)\n");
    }
    if (physical.is_signal_return) text.add(" [signal handler called]");
    if (physical.origin == FrameOrigin::frame_pointer) text.add(" [guessed from frame pointer]");
    text.add('\n');
  }
  if (stack.end != StackEnd::root) text.add("  ").add(incomplete_marker(stack.end)).add('\n');
}

struct Group {
  std::string frames;
  std::vector<std::pair<std::int32_t, std::string_view>> threads{};
};

void add_heading(Text& text, const Group& group) {
  if (group.threads.size() == 1) {
    text.add("thread ");
  } else {
    text.decimal(group.threads.size()).add(" threads: ");
  }
  std::string_view separator;
  for (const auto& [tid, name] : group.threads) {
    text.add(std::exchange(separator, ", ")).decimal(tid);
    if (name.empty()) continue;
    add_printable(text.add(" ("), name);
    text.add(')');
  }
  text.add('\n');
}

}  // namespace

// The groups keep the source's order, in which a core's first thread is the one that crashed.
void write_threads(Pipeline& pipeline, const Sink& sink) {
  const std::size_t address_digits =
      pipeline.source().architecture == Architecture::x86_32 ? 8 : 16;
  std::deque<Group> groups;
  absl::flat_hash_map<std::string_view, Group*> by_frames;
  Text text;
  pipeline.run({}, nullptr, [&](std::span<const SampledStack> stacks, unsigned) {
    for (const Stack& stack : stacks) {
      text.clear();
      add_stack(text, stack, address_digits);
      auto known = by_frames.find(text.view());
      if (known == by_frames.end()) {
        Group& group = groups.emplace_back(Group{std::string(text.view())});
        known = by_frames.emplace(group.frames, &group).first;
      }
      known->second->threads.emplace_back(stack.tid, stack.thread);
    }
  });

  for (const Group& group : groups) {
    text.clear();
    if (&group != &groups.front()) text.add('\n');
    add_heading(text, group);
    sink(text.add(group.frames).view());
  }
}

}  // namespace dverg::profile
