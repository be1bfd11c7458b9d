#include "shadow_stack.h"

#include <algorithm>
#include <string_view>

namespace dverg::test {
namespace {

enum class Flow : std::uint8_t { other, call, indirect_jump };  // a return is such a jump

constexpr unsigned link_register = 30;

Flow x86_flow(std::uint64_t code, bool has_rex) {
  // bnd, rep, notrack, the sizes, and gs, through which i386 calls the vDSO.
  constexpr std::string_view prefixes = "\xf2\xf3\x3e\x66\x67\x65";
  while (prefixes.find(static_cast<char>(code)) != std::string_view::npos ||
         (has_rex && (code & 0xf0) == 0x40)) {
    code >>= 8;
  }
  const std::uint64_t opcode = code & 0xff;
  const std::uint64_t extension = opcode == 0xff ? code >> 11 & 7 : 0;
  if (opcode == 0xe8 || extension == 2) return Flow::call;
  return opcode == 0xc2 || opcode == 0xc3 || extension == 4 ? Flow::indirect_jump : Flow::other;
}

Flow aarch64_flow(std::uint32_t code) {
  if (code >> 26 == 0b100101) return Flow::call;
  if (code >> 25 != 0b1101011) return Flow::other;
  return (code >> 21 & 7) == 1 ? Flow::call : Flow::indirect_jump;
}

std::vector<unsigned> callee_saved(Architecture architecture) {
  if (architecture == Architecture::x86_64) return {3, 6, 7, 12, 13, 14, 15};
  if (architecture == Architecture::x86_32) return {3, 4, 5, 6, 7};
  return {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 31};
}

// What a call or a signal pushes.
std::uint64_t pushed_size(const Registers& registers) {
  if (registers.architecture() == Architecture::aarch64) return 0;
  return registers.architecture() == Architecture::x86_64 ? 8 : 4;
}

}  // namespace

bool ShadowStack::is_in_handler() const {
  return std::ranges::count(frames_, TrueFrame::Kind::interrupted, &TrueFrame::kind) != 0;
}

bool ShadowStack::follow_instruction(const Registers& before, const Registers& after) {
  const std::uint64_t code = process_->number_at(*before.program_counter(), 8);
  const Flow flow = before.architecture() == Architecture::aarch64
                        ? aarch64_flow(static_cast<std::uint32_t>(code))
                        : x86_flow(code, before.architecture() == Architecture::x86_64);
  if (flow == Flow::call) follow_call(before, after);
  if (flow == Flow::call || frames_.empty()) return false;

  const std::uint64_t top = *after.stack_pointer();
  const auto resumes_at = [&] { return frames_.back().registers.stack_pointer().value_or(~0ULL); };
  const bool was_interrupted = frames_.back().kind == TrueFrame::Kind::interrupted;
  if (after.program_counter() == frames_.back().address &&
      (was_interrupted ? top == resumes_at() : flow == Flow::indirect_jump)) {
    frames_.pop_back();
    return false;
  }
  if (flow != Flow::indirect_jump || top + pushed_size(after) <= resumes_at()) return false;
  while (!frames_.empty() && resumes_at() <= top) frames_.pop_back();
  return true;
}

void ShadowStack::follow_call(const Registers& before, const Registers& after) {
  const std::uint64_t size = pushed_size(after);
  const std::uint64_t target = *after.program_counter();
  const std::uint64_t address =
      size == 0 ? *after.get(link_register) : process_->number_at(*after.stack_pointer(), size);
  // i386 learns its own address by calling the next instruction, or a thunk that breaks the
  // convention: mov (%esp), REGISTER; ret.
  const std::uint64_t callee = size == 4 ? process_->number_at(target, 4) : 0;
  if (size == 4 && target == address) return;

  Registers kept(before.architecture());
  for (const unsigned number : callee_saved(before.architecture())) {
    kept.set(number, *before.get(number));
  }
  if ((callee & 0xffff'c7ff) == 0xc324'048b) kept.forget(callee >> 11 & 7);
  frames_.push_back({TrueFrame::Kind::caller, address, kept});
}

void ShadowStack::follow_signal(const Registers& before, const Registers& after) {
  const std::uint64_t size = pushed_size(after);
  // The handler's first instruction may have signed the link register.
  const std::uint64_t address = size == 0 ? *after.get(link_register) & 0xffff'ffff'ffff
                                          : process_->number_at(*after.stack_pointer(), size);
  frames_.push_back({TrueFrame::Kind::interrupted, *before.program_counter(), before});
  frames_.push_back({TrueFrame::Kind::trampoline, address, Registers(before.architecture())});
}

}  // namespace dverg::test
