#include "unwind/stage.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "support/scratch_folder.h"

namespace dverg::test {
namespace {

constexpr std::string_view macros = R"(
  .macro begin name
    .type \name, %function
    \name: .cfi_startproc
  .endm
  .macro end
    .cfi_endproc
  .endm
  .text
)";

Module assemble(Architecture architecture, std::string_view source) {
  const ScratchFolder folder;
  const std::string command =
      std::string(architecture == Architecture::aarch64 ? "aarch64-linux-gnu-gcc" : "gcc") +
      " -shared -nostdlib -o '" + folder.path("stage.so") + "' '" +
      folder.write("stage.s", std::string(macros).append(source).append("\n")) + "'";
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  return Module::open(folder.path("stage.so"));
}

}  // namespace

Stage::Stage(Architecture architecture, std::string_view source)
    : architecture_(architecture), module_(assemble(architecture, source)) {
  mappings.map(base, base + size, 0, module_);
  std::istringstream words{std::string(source)};
  for (std::string last, word; words >> word; last = word) {
    if (last != "begin" && !word.ends_with(':')) continue;
    const std::string label = word.substr(0, word.find_first_of(":;"));
    labels_[label] = base + module_.symbols_named(label).at(0).address;
  }
}

AddressSpace Stage::space() const { return AddressSpaceBuilder(mappings).snapshot(); }

std::uint64_t Stage::operator[](std::string_view label) const {
  return labels_.at(std::string(label));
}

ThreadState Stage::thread(std::uint64_t address, const std::vector<std::uint64_t>& words,
                          std::uint64_t frame_pointer) const {
  const bool is_arm = architecture_ == Architecture::aarch64;
  Registers registers(architecture_);
  const auto number = [&](std::string_view name) { return *register_number(architecture_, name); };
  for (unsigned other = 0; other < number(is_arm ? "pc" : "rip"); ++other) registers.set(other, 0);
  registers.set(number(is_arm ? "pc" : "rip"), address);
  registers.set(number(is_arm ? "sp" : "rsp"), top);
  registers.set(number(is_arm ? "x29" : "rbp"), frame_pointer);
  return {registers, top, {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * 8}};
}

std::string Stage::walk(const ThreadState& thread, std::size_t room) const {
  std::vector<StackFrame> frames(room);
  std::vector<Registers> registers(room, Registers(architecture_));
  Unwinder unwinder;
  const std::string full = spell(frames, unwinder.walk(thread, space(), frames, registers));
  for (const char* cache : {"cold", "warm"}) {
    EXPECT_EQ(spell(frames, unwinder.walk(thread, space(), frames)), full) << cache;
  }
  return full;
}

std::string Stage::spell(std::span<const StackFrame> frames, WalkResult result) const {
  std::string text;
  for (const StackFrame& frame : frames.first(result.frames)) {
    const auto label = std::ranges::find(labels_, frame.address, &Labels::value_type::second);
    text.append(text.empty() ? "" : " ").append(label != labels_.end() ? label->first : "?");
    if (frame.origin == FrameOrigin::frame_pointer) text += "*";
  }
  return text.append(": ").append(name(result.end));
}

}  // namespace dverg::test
