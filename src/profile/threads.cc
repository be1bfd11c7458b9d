
#include <deque>
#include <string>

#include "base/hash_map.h"
#include "profile/crash_report.h"
#include "profile/formats.h"
#include "profile/frame_lists.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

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
  HashMap<std::string_view, Group*> by_frames;
  Text text;
  pipeline.run({}, nullptr, [&](std::span<const SampledStack> stacks, unsigned) {
    for (const Stack& stack : stacks) {
      if (stack.crash != nullptr) sink(crash_paragraph(*stack.crash));
      text.clear();
      add_numbered_frames(text, stack, address_digits);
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
