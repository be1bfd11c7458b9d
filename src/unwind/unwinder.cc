// A walk takes quick steps while it can. They follow cached rules and keep only the program
// counter, the stack pointer and the frame pointer. Anything else takes a full step. If that needs
// a register that the quick steps dropped, they are first taken again in full.
#include "unwind/unwinder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "unwind/fallback.h"
#include "unwind/interpreter.h"
#include "unwind/quick_rule.h"
#include "unwind/stack_prefetcher.h"
#include "unwind/thread_memory.h"

namespace dverg::unwind {
namespace {

Step leave_signal_handler(const WalkContext& walk, const Site& site, const Registers& callee,
                          Registers& caller) {
  const arch::RegisterLayout layout = walk.convention.signal_registers;
  std::array<std::uint8_t, Registers::capacity * 8> bytes{};
  const std::span context = std::span(bytes).first(layout.size() * walk.convention.word_size);
  const std::optional stack_pointer = callee.stack_pointer();
  if (!stack_pointer) return {.end = StackEnd::no_unwind_info};
  if (!read_memory(walk.thread, *stack_pointer + site.context_offset, context)) {
    return {.end = StackEnd::stack_dump_too_short};
  }
  caller = arch::read_registers(walk.convention, layout, context);
  return {.origin = FrameOrigin::signal};
}

// Also settles what kind of address the frame has, which only its code tells.
Step leave(const WalkContext& walk, const Site& site, StackFrame& frame, const Registers& callee,
           Registers& caller) {
  frame.is_signal_return = site.kind == Site::Kind::signal_return ||
                           (site.row != nullptr && site.entry.common.is_signal_frame);
  if (site.is_planted) frame.is_return_address = false;
  switch (site.kind) {
    case Site::Kind::described:
      return interpret(walk, site, callee, caller);
    case Site::Kind::undescribed:
      return fall_back(walk, frame, site, callee, caller);
    case Site::Kind::signal_return:
      return leave_signal_handler(walk, site, callee, caller);
    case Site::Kind::root:
      return {.end = StackEnd::root};
    case Site::Kind::missing:
      return {.end = StackEnd::file_missing};
    case Site::Kind::switched:
      return {.end = StackEnd::stack_switched};
    case Site::Kind::dead_end:
      break;
  }
  return {.end = StackEnd::no_unwind_info};
}

// Return addresses are looked up by their call, or else as they are: a signal trampoline may be the
// first thing in its mapping.
std::uint32_t mapping_of(const module::AddressSpace& space, const StackFrame& frame) {
  const module::Mapping* mapping = space.find(frame.instruction());
  if (mapping == nullptr) mapping = space.find(frame.address);
  return mapping != nullptr ? space.index_of(*mapping) : StackFrame::unmapped;
}

// What a quick step needs of a mapping. It holds no address unless the mapping has a module.
struct Window {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  std::uint64_t to_offset = 0;
  SharedCache::View rules;
  std::uint32_t index = StackFrame::unmapped;

  Window() = default;
  Window(const module::AddressSpace& space, const module::Mapping* mapping) {
    const module::Module* module = mapping != nullptr ? mapping->image->module() : nullptr;
    if (module == nullptr) return;
    begin = mapping->begin;
    size = mapping->end - begin;
    to_offset = mapping->offset - begin;
    rules = module->unwind_rules().view();
    index = space.index_of(*mapping);
  }

  bool holds(std::uint64_t address) const { return address - begin < size; }
};

class Walker {
 public:
  Walker(const WalkContext& walk, dwarf::FrameProgram& program, std::span<StackFrame> frames)
      : walk_(walk),
        program_(&program),
        frames_(frames),
        current_(walk.thread.registers),
        complete_(current_),
        lowest_stack_pointer_(current_.stack_pointer().value_or(0)) {}

  WalkResult run(std::span<Registers> registers) {
    const std::optional address = current_.program_counter();
    if (!address) return {0, StackEnd::not_recorded};
    if (frames_.empty()) return {0, StackEnd::too_deep};
    frames_[0] = {.address = *address};
    frames_[0].mapping = mapping_of(walk_.space, frames_[0]);

    std::optional<StackEnd> end;
    while (!end) {
      if (!registers.empty()) {
        registers[last_] = current_;
      } else {
        end = walk_.convention.word_size == 8 ? step_quickly<std::uint64_t>()
                                              : step_quickly<std::uint32_t>();
      }
      if (!end) end = step_fully();
    }
    return {last_ + 1, *end};
  }

 private:
  // As far as it can. Whatever is unusual, failure included, it leaves to a full step.
  template <typename Word>
  std::optional<StackEnd> step_quickly() {
    using Kind = QuickRule::Kind;
    constexpr std::uint64_t word = sizeof(Word);
    const arch::CallingConvention& convention = walk_.convention;
    const Bytes stack = walk_.thread.stack;
    const std::uint64_t stack_address = walk_.thread.stack_address;
    StackFrame* frame = &frames_[last_];
    if (frame->mapping == StackFrame::unmapped || stack.size() < word ||
        !current_.has(convention.stack_pointer) || !current_.has(convention.frame_pointer)) {
      return std::nullopt;
    }
    const std::uint64_t last_slot = stack.size() - word;
    const std::uint64_t address_bits = walk_.address_bits;
    std::uint64_t sp = *current_.get(convention.stack_pointer);
    std::uint64_t fp = *current_.get(convention.frame_pointer);
    std::optional<StackEnd> end;

    StackPrefetcher prefetcher(stack, sp - stack_address);
    // Stacks go back and forth between two modules.
    Window window(walk_.space, &walk_.space.mappings()[frame->mapping]);
    Window previous;
    if (window.size == 0) return std::nullopt;
    const StackFrame* const last_frame = &frames_.back();
    std::uint64_t key = QuickRule::key(frame->address + window.to_offset, frame->is_return_address);
    while (frame != last_frame) {
      prefetcher.advance_to(sp - stack_address);
      QuickRule rule(window.rules.find(key));
      if (rule.kind() == Kind::absent) [[unlikely]] {
        rule = learn(*frame, window.rules, key);
      }

      const std::uint64_t cfa =
          (rule.kind() == Kind::from_frame_pointer ? fp : sp) + (rule.to_frame_address() * word);
      std::uint64_t caller_fp = fp;
      std::uint64_t pc = 0;
      if (rule.kind() <= Kind::from_frame_pointer) [[likely]] {
        const std::uint64_t return_slot = cfa - stack_address - (rule.to_return_address() * word);
        const std::uint64_t pointer_slot = return_slot - (rule.to_frame_pointer() * word);
        if (return_slot > last_slot || pointer_slot > last_slot || cfa <= sp) [[unlikely]] {
          const bool is_beyond = cfa > sp && static_cast<std::int64_t>(return_slot - last_slot) > 0;
          if (is_beyond && walk_.thread.memory == nullptr) end = StackEnd::stack_dump_too_short;
          break;
        }
        pc = load<Word>(&stack[return_slot], std::endian::little);
        const auto saved_fp = load<Word>(&stack[pointer_slot], std::endian::little);
        caller_fp = rule.to_frame_pointer() != 0 ? saved_fp : fp;
      } else if (rule.kind() == Kind::leaf && !frame->is_return_address &&
                 convention.link_register && current_.has(*convention.link_register)) {
        pc = *current_.get(*convention.link_register);
      } else {
        if (rule.kind() == Kind::root) end = StackEnd::root;
        break;
      }

      pc &= address_bits;
      if (!window.holds(pc - 1)) [[unlikely]] {
        std::swap(window, previous);
        if (!window.holds(pc - 1)) window = Window(walk_.space, walk_.space.find(pc - 1));
        if (window.size == 0) break;
      }
      key = QuickRule::key(pc + window.to_offset, true);
      sp = cfa;
      fp = caller_fp;
      *++frame = {pc, window.index, FrameOrigin::unwind_info, true};
    }

    if (frame != &frames_[last_]) {
      last_ = frame - frames_.data();
      if (end) return end;
      current_ = Registers(convention.architecture);
      current_.set(convention.program_counter, frame->address);
      current_.set(convention.stack_pointer, sp);
      current_.set(convention.frame_pointer, fp);
    }
    return end;
  }

  [[gnu::noinline]] QuickRule learn(const StackFrame& frame, SharedCache::View cache,
                                    std::uint64_t key) {
    const QuickRule rule(examine(walk_, frame, *program_), walk_.convention);
    cache.insert(key, rule.bits());
    return rule;
  }

  Step step_from(StackFrame& frame, const Registers& callee, Registers& caller) {
    return leave(walk_, examine(walk_, frame, *program_), frame, callee, caller);
  }

  void recover_all_registers() {
    for (; complete_frame_ < last_; ++complete_frame_) {
      Registers caller(complete_.architecture());
      step_from(frames_[complete_frame_], complete_, caller);
      complete_ = caller;
    }
    current_ = complete_;
  }

  std::optional<StackEnd> step_fully() {
    StackFrame& frame = frames_[last_];
    Registers caller(current_.architecture());
    Step step = step_from(frame, current_, caller);
    if (step.lacked_register && complete_frame_ != last_) {
      recover_all_registers();
      step = step_from(frame, current_, caller);
    }
    if (step.end) return step.end;
    if (!advances(frame, caller)) return StackEnd::loop;

    StackFrame next{.address = *caller.program_counter(),
                    .origin = step.origin,
                    .is_return_address = step.origin != FrameOrigin::signal};
    next.mapping = mapping_of(walk_.space, next);
    if (next.mapping == StackFrame::unmapped && next.is_return_address) {
      // Where there is a link register, a thread starts with 0 in it.
      const bool is_first = next.address == 0 && walk_.convention.link_register;
      return is_first ? StackEnd::root : StackEnd::bad_return_address;
    }
    if (last_ + 1 == frames_.size()) return StackEnd::too_deep;

    if (complete_frame_ == last_ || frame.is_signal_return) {
      complete_ = caller;
      complete_frame_ = last_ + 1;
    }
    frames_[++last_] = next;
    current_ = caller;
    return std::nullopt;
  }

  // A stack is walked upwards. A signal or a coroutine may lead to another that lies lower, but
  // never back into what has been walked.
  bool advances(const StackFrame& frame, const Registers& caller) {
    const std::optional from = current_.stack_pointer();
    const std::optional to = caller.stack_pointer();
    if (!from) {
      const std::uint64_t record = current_.get(walk_.convention.frame_pointer).value_or(0);
      return std::exchange(last_record_, record) < record;
    }
    if (!to || *to > *from) return true;
    if (*to == *from) return !frame.is_return_address && !frame.is_signal_return;
    if (*to >= lowest_stack_pointer_) return false;
    lowest_stack_pointer_ = *to;
    return true;
  }

  WalkContext walk_;
  dwarf::FrameProgram* program_;
  std::span<StackFrame> frames_;
  std::size_t last_ = 0;
  Registers current_;  // of the last frame
  // The last frame that no quick step has lost registers of.
  std::size_t complete_frame_ = 0;
  Registers complete_;
  std::uint64_t lowest_stack_pointer_;
  std::uint64_t last_record_ = 0;  // the frame pointer of the last frame that had no stack pointer
};

// Absent if the frame is in no file that can be unwound.
QuickRule rule_of(const StackFrame& frame, const module::AddressSpace& space,
                  dwarf::FrameProgram& program) {
  if (frame.mapping == StackFrame::unmapped) return QuickRule(0);
  const module::Mapping& mapping = space.mappings()[frame.mapping];
  const module::Module* module = mapping.image->module();
  if (module == nullptr) return QuickRule(0);

  const SharedCache::View cache = module->unwind_rules().view();
  const auto key = QuickRule::key(mapping.offset_of(frame.address), frame.is_return_address);
  QuickRule rule(cache.find(key));
  if (rule.kind() != QuickRule::Kind::absent) return rule;
  if (const auto* convention = arch::find_convention(module->binary().machine())) {
    const ThreadState thread{Registers(convention->architecture)};
    rule = QuickRule(examine(WalkContext(thread, space), frame, program), *convention);
    cache.insert(key, rule.bits());
  }
  return rule;
}

}  // namespace

Unwinder::Unwinder() : program_(std::make_unique<dwarf::FrameProgram>()) {}
Unwinder::Unwinder(Unwinder&&) noexcept = default;
Unwinder::~Unwinder() = default;

WalkResult Unwinder::walk(const ThreadState& thread, const module::AddressSpace& space,
                          std::span<StackFrame> frames, std::span<Registers> registers) {
  if (!registers.empty()) frames = frames.first(std::min(frames.size(), registers.size()));
  return Walker(WalkContext(thread, space), *program_, frames).run(registers);
}

WalkResult Unwinder::follow(std::span<const std::uint64_t> chain, const module::AddressSpace& space,
                            std::span<StackFrame> frames) {
  std::size_t count = 0;
  FrameOrigin origin = FrameOrigin::registers;
  bool is_root = false;
  for (const std::uint64_t address : chain) {
    StackFrame frame{.address = address, .origin = origin, .is_return_address = count != 0};
    frame.mapping = mapping_of(space, frame);
    if (frame.mapping == StackFrame::unmapped && count != 0) break;
    if (count == frames.size()) return {count, StackEnd::too_deep};
    frames[count++] = frame;
    const QuickRule rule = rule_of(frame, space, *program_);
    is_root = rule.kind() == QuickRule::Kind::root;
    origin = rule.lacks_record() ? FrameOrigin::frame_pointer : FrameOrigin::call_chain;
  }
  if (count == 0) return {0, StackEnd::not_recorded};
  return {count, is_root ? StackEnd::root : StackEnd::call_chain_ended};
}

}  // namespace dverg::unwind
