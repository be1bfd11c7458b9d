#include "capture/sample_stacks.h"

#include <bit>

#include "arch/calling_convention.h"

namespace dverg::capture {

CallChain split_chain(Bytes chain, unsigned mode, std::span<std::uint64_t> room) {
  CallChain result;
  std::uint64_t context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
  std::size_t kernel_count = 0;
  std::size_t count = 0;
  for (std::size_t at = 0; at < chain.size(); at += 8) {
    const auto word = load<std::uint64_t>(&chain[at]);
    if (context == context_user_deferred) {
      result.cookie = word;
      break;
    }
    // A broken frame pointer can lead to any word, so no mark counts once the user's part begins.
    const bool in_user_part = count != kernel_count;
    if (word >= PERF_CONTEXT_MAX) {
      if (in_user_part) break;
      context = word;
    } else if (context == PERF_CONTEXT_KERNEL || context == PERF_CONTEXT_USER) {
      room[count++] = word;
      if (context == PERF_CONTEXT_KERNEL) kernel_count = count;
    }
  }
  result.kernel = room.first(kernel_count);
  result.user = room.subspan(kernel_count, count - kernel_count);
  return result;
}

std::optional<Architecture> architecture_of(const RecordingFacts& facts, const EventTable& events) {
  const std::string& machine = facts.machine;
  if (machine == "x86_64") return Architecture::x86_64;
  if (machine == "aarch64" || machine == "arm64") return Architecture::aarch64;
  if (machine.starts_with('i') && machine.ends_with("86")) return Architecture::x86_32;
  if (!machine.empty()) return std::nullopt;

  // An unfinished recording names no machine, but perf asks each for a different set of registers.
  constexpr std::uint64_t vector_length = std::uint64_t{1} << 46;
  for (const PerfEvent& event : events.all()) {
    const std::uint64_t registers = event.attributes.sample_regs_user;
    if (registers == 0xff'0fff) return Architecture::x86_64;
    if ((registers & ~vector_length) == 0x1'ffff'ffff) return Architecture::aarch64;
  }
  return std::nullopt;
}

void request_user_state(perf_event_attr& event, Architecture kernel, std::uint32_t stack_bytes) {
  event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_stack_user = stack_bytes;
  const arch::RegisterLayout layout = arch::convention_of(kernel).perf_registers;
  for (std::size_t bit = 0; bit < layout.size(); ++bit) {
    if (layout[bit] != arch::other_register) event.sample_regs_user |= std::uint64_t{1} << bit;
  }
}

std::optional<Registers> registers_of(const SampleRecord& sample, const perf_event_attr& event,
                                      Architecture kernel) {
  const bool is_narrow = sample.registers_abi == PERF_SAMPLE_REGS_ABI_32;
  if (sample.registers.empty() || (is_narrow && kernel == Architecture::aarch64))
    return std::nullopt;
  const arch::CallingConvention& convention =
      arch::convention_of(is_narrow ? Architecture::x86_32 : kernel);

  std::optional<Registers> registers(convention.architecture);
  const std::uint8_t* word = sample.registers.data();
  for (std::uint64_t mask = event.sample_regs_user; mask != 0; mask &= mask - 1, word += 8) {
    const auto bit = static_cast<std::size_t>(std::countr_zero(mask));
    if (bit >= convention.perf_registers.size()) break;
    if (convention.perf_registers[bit] == arch::other_register) continue;
    const auto value = load<std::uint64_t>(word);
    registers->set(static_cast<std::uint8_t>(convention.perf_registers[bit]),
                   is_narrow ? value & 0xffff'ffff : value);
  }
  return registers;
}

std::optional<ThreadState> user_state_of(const SampleRecord& sample, const perf_event_attr& event,
                                         Architecture kernel) {
  if ((event.sample_type & PERF_SAMPLE_STACK_USER) == 0) return std::nullopt;
  const std::optional<Registers> registers = registers_of(sample, event, kernel);
  if (!registers || !registers->program_counter()) return std::nullopt;
  const std::optional<std::uint64_t> top = registers->stack_pointer();
  if (!top) return std::nullopt;
  return ThreadState{.registers = *registers, .stack_address = *top, .stack = sample.stack};
}

}  // namespace dverg::capture
