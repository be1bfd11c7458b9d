// What the unwinder needs to know of a machine. All that have one are little-endian.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "dverg/thread_state.h"

namespace dverg::arch {

// The DWARF number of each word of a block of saved registers.
using RegisterLayout = std::span<const std::int8_t>;
inline constexpr std::int8_t other_register = -1;

// One instruction of the code to which a signal handler returns.
struct SignalReturn {
  std::string_view code;
  std::uint8_t position = 0;         // of the instruction in `code`
  std::uint16_t context_offset = 0;  // from the stack pointer to the interrupted registers
};

// Where the return address is, in code that has no unwind info.
struct FrameShape {
  enum class Kind : std::uint8_t {
    unknown,
    unlinked,  // where the call left it, with `pushed` bytes added to the stack since
    linked,    // beside the saved frame pointer, at which the frame pointer points
  };
  Kind kind = Kind::unknown;
  std::uint8_t pushed = 0;
};

struct CallInstruction {
  std::optional<std::int64_t> distance{};  // of a direct call: from its end to its target
};

struct CallingConvention {
  Architecture architecture;
  std::uint8_t word_size;
  std::span<const std::string_view> register_names;  // by DWARF number
  std::uint8_t program_counter;
  std::uint8_t stack_pointer;
  std::uint8_t frame_pointer;
  std::optional<std::uint8_t> link_register{};  // without one, a call pushes the return address
  std::uint64_t preserved;                      // a bit for each register that a callee restores
  std::uint8_t red_zone = 0;  // bytes below the stack pointer that signals leave alone

  RegisterLayout perf_registers;    // by bit of sample_regs_user
  RegisterLayout thread_registers;  // NT_PRSTATUS, in a core and from ptrace
  RegisterLayout signal_registers;
  std::span<const SignalReturn> signal_returns;
  // System calls that start a thread, from a function that has not touched the stack. Register 0
  // is then 0 in the new thread.
  std::span<const std::string_view> clone_calls{};

  // The call that ends where `code` does, if the bytes could be one.
  std::optional<CallInstruction> (*call_before)(Bytes code);
  // The size of the instruction that starts `code`, if it does nothing but mark a branch target.
  std::size_t (*landing_pad)(Bytes code);
  // The same, if it is a nop.
  std::size_t (*padding)(Bytes code);
  // `code` starts with a function, or with a section of PLT stubs. The instruction at `position` is
  // the next to run.
  FrameShape (*function_shape)(Bytes code, std::size_t position);
  FrameShape (*stub_shape)(Bytes code, std::size_t position);
};

extern const CallingConvention x86_64_convention;
extern const CallingConvention i386_convention;
extern const CallingConvention aarch64_convention;

const CallingConvention& convention_of(Architecture architecture);
// By e_machine. Null if its stacks cannot be walked.
const CallingConvention* find_convention(std::uint16_t elf_number);

// Takes as many words as there are.
Registers read_registers(const CallingConvention& convention, RegisterLayout layout, Bytes words);

}  // namespace dverg::arch
