#include "unwind/fallback.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "elf/plt.h"

namespace dverg::unwind {
namespace {

using Shape = arch::FrameShape;

constexpr Step no_way_on{.end = StackEnd::no_unwind_info};
constexpr Step beyond_dump{.end = StackEnd::stack_dump_too_short};

const elf::Section* stubs_holding(const module::Module& module, std::uint64_t address) {
  for (const elf::Section& section : module.binary().sections()) {
    if (section.holds(address) && elf::holds_plt_stubs(section)) return &section;
  }
  return nullptr;
}

class Fallback {
 public:
  Fallback(const WalkContext& walk, const StackFrame& frame, const Site& site,
           const Registers& callee)
      : walk_(&walk),
        convention_(&walk.convention),
        frame_(&frame),
        site_(&site),
        callee_(&callee) {}

  Step run(Registers& caller) const {
    if (has_just_cloned()) {
      return callee_->get(0) == 0U ? Step{.end = StackEnd::root} : leave_unlinked(0, caller);
    }
    if (site_->is_go && convention_->word_size == 8) return leave_go(caller);
    const std::optional<Shape> shape = read_shape();
    if (shape && shape->kind == Shape::Kind::unknown) return no_way_on;
    if (shape && shape->kind == Shape::Kind::unlinked) return leave_unlinked(shape->pushed, caller);
    const Step step = leave_linked(caller);
    const bool is_doubtful = !step.end && !shape && !owns_record(*caller.program_counter());
    return is_doubtful ? no_way_on : step;
  }

 private:
  std::uint64_t next_instruction() const {
    return site_->address + (frame_->is_return_address ? 1 : 0);
  }

  // glibc's unwind info stops before this system call, as none could describe both threads.
  bool has_just_cloned() const {
    if (frame_->is_return_address) return false;
    return std::ranges::any_of(convention_->clone_calls, [&](std::string_view call) {
      std::array<std::uint8_t, 8> bytes{};
      const std::span code = std::span(bytes).first(call.size());
      return walk_->read_code(frame_->address - code.size(), code) && as_text(code) == call;
    });
  }

  Shape shape_of_function_at(std::uint64_t start) const {
    return convention_->function_shape(site_->module->binary().loaded_bytes(start),
                                       next_instruction() - start);
  }

  // Empty if there is no telling where the function starts.
  std::optional<Shape> read_shape() const {
    // A call through a bad pointer has run no instruction.
    if (frame_->mapping == StackFrame::unmapped) return Shape{Shape::Kind::unlinked};
    if (site_->module == nullptr) return std::nullopt;
    if (const elf::Section* stubs = stubs_holding(*site_->module, site_->address)) {
      return convention_->stub_shape(site_->module->binary().loaded_bytes(stubs->address),
                                     next_instruction() - stubs->address);
    }
    const std::optional symbol = symbol_at(*site_->module, site_->address);
    if (!symbol || std::string_view(symbol->name).ends_with(".cold")) return std::nullopt;
    return shape_of_function_at(symbol->address);
  }

  bool is_return_address(std::uint64_t word) const {
    const std::uint64_t address = walk_->code_address(word);
    return walk_->call_before(address) || walk_->signal_return_at(address) != nullptr;
  }

  Step leave_unlinked(std::uint8_t pushed, Registers& caller) const {
    const std::optional stack_pointer = callee_->stack_pointer();
    if (!stack_pointer) return no_way_on;
    std::uint64_t top = *stack_pointer + pushed;
    std::optional<std::uint64_t> return_address;
    if (convention_->link_register) {
      return_address = callee_->get(*convention_->link_register);
      if (!return_address) return {.end = StackEnd::no_unwind_info, .lacked_register = true};
    } else {
      return_address = walk_->word_at(top);
      if (!return_address) return beyond_dump;
      top += convention_->word_size;
    }
    if (!is_return_address(*return_address)) return no_way_on;
    caller = walk_->preserved(*callee_);
    caller.set(convention_->stack_pointer, top);
    caller.set(convention_->program_counter, walk_->code_address(*return_address));
    return {.origin = FrameOrigin::entry_state};
  }

  // Go links a record in every function that has a frame, and starts a goroutine with none.
  Step leave_go(Registers& caller) const {
    if (frame_->is_return_address && callee_->get(convention_->frame_pointer) == 0U) {
      return {.end = StackEnd::root};
    }
    return leave_linked(caller);
  }

  Step leave_linked(Registers& caller) const {
    // No frame is larger than the default stack.
    constexpr std::uint64_t largest_frame = 8 << 20;
    const std::uint64_t word = convention_->word_size;
    const std::optional record = callee_->get(convention_->frame_pointer);
    const std::optional stack_pointer = callee_->stack_pointer();
    if (!record || *record == 0 || *record % word != 0 || may_have_unlinked()) return no_way_on;
    if (stack_pointer && *record - *stack_pointer >= largest_frame) return no_way_on;

    const std::optional next_record = walk_->word_at(*record);
    const std::optional return_address = walk_->word_at(*record + word);
    if (!next_record || !return_address) return beyond_dump;
    // A goroutine's first function returns to the middle of `goexit`, which has made no call.
    const bool is_first = site_->is_go && *next_record == 0 &&
                          walk_->space.find(*return_address) == walk_->space.find(frame_->address);
    if (!is_first && !is_return_address(*return_address)) return no_way_on;
    if (*next_record == *record) return {.end = StackEnd::loop};

    // What became of the other registers is not known. Nor, where a record need not be at the top
    // of its frame, is the stack pointer.
    caller = Registers(convention_->architecture);
    caller.set(convention_->frame_pointer, *next_record);
    caller.set(convention_->program_counter, walk_->code_address(*return_address));
    if (!convention_->link_register) caller.set(convention_->stack_pointer, *record + (2 * word));
    return {.origin = FrameOrigin::frame_pointer};
  }

  // Before its prologue and after its epilogue, a function's frame pointer is still its caller's,
  // and following it would skip that caller.
  bool may_have_unlinked() const {
    const std::optional stack_pointer = callee_->stack_pointer();
    if (frame_->is_return_address || convention_->link_register || !stack_pointer) return false;
    const std::optional record = callee_->get(convention_->frame_pointer);
    const bool just_pushed = walk_->word_at(*stack_pointer) == record;
    const std::uint64_t slot = *stack_pointer + (just_pushed ? convention_->word_size : 0);
    return returns_to_file(walk_->word_at(slot).value_or(0));
  }

  // Any pointer into code that cannot be read would pass for a return address.
  bool returns_to_file(std::uint64_t word) const {
    const module::Mapping* mapping = walk_->space.find(word);
    return mapping != nullptr && mapping->image->module() != nullptr && is_return_address(word);
  }

  // Without a symbol, it takes other evidence that the record is this function's and not that of
  // one further out. Code that has no file is trusted, as JIT compilers keep frame pointers.
  bool owns_record(std::uint64_t return_address) const {
    if (site_->module == nullptr) return true;
    if (convention_->link_register && !frame_->is_return_address) {
      const std::optional link = callee_->get(*convention_->link_register);
      if (!link || walk_->code_address(*link) != return_address) return false;
    }
    const std::optional call = walk_->call_before(return_address);
    if (!call || !call->distance) return is_only_return_address(return_address);

    const std::uint64_t target = return_address + *call->distance;
    const module::Mapping* mapping = walk_->space.find(target);
    const std::optional start = mapping != nullptr
                                    ? mapping->image->code_address(mapping->offset_of(target))
                                    : std::nullopt;
    if (!start) return false;
    const module::Module& module = *mapping->image->module();
    if (stubs_holding(module, *start) != nullptr) return is_only_return_address(return_address);
    return &module == site_->module && *start <= site_->address &&
           !module.call_frames().find(*start) &&
           shape_of_function_at(*start).kind == Shape::Kind::linked;
  }

  // A function without a record has its return address below the record that was followed. One that
  // realigns its stack first has a copy in its record, and the original a little above.
  bool is_only_return_address(std::uint64_t return_address) const {
    constexpr std::uint64_t most_searched = 4096;
    constexpr std::uint64_t largest_alignment = 64;
    const std::uint64_t word = convention_->word_size;
    const std::uint64_t record = *callee_->get(convention_->frame_pointer);
    const std::uint64_t bottom = callee_->stack_pointer().value_or(record);
    for (std::uint64_t at = 0; at < std::min(record - bottom, most_searched); at += word) {
      if (returns_to_file(walk_->code_address(walk_->word_at(bottom + at).value_or(0))))
        return false;
    }
    for (std::uint64_t at = word; at <= largest_alignment; at += word) {
      if (walk_->word_at(record + word + at) == return_address) return false;
    }
    return true;
  }

  const WalkContext* walk_;
  const arch::CallingConvention* convention_;
  const StackFrame* frame_;
  const Site* site_;
  const Registers* callee_;
};

}  // namespace

Step fall_back(const WalkContext& walk, const StackFrame& frame, const Site& site,
               const Registers& callee, Registers& caller) {
  return Fallback(walk, frame, site, callee).run(caller);
}

}  // namespace dverg::unwind
