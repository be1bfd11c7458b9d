#include "profile/fault.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <utility>

#include "access/describe.h"
#include "arch/calling_convention.h"
#include "unwind/unwinder.h"

namespace dverg::profile {
namespace {

using capture::CoreFile;
using code::Flow;
using code::Instruction;
using code::MemoryOperand;

constexpr std::uint64_t word = 8;
constexpr std::uint64_t page = 4096;
constexpr std::uint64_t never_mapped = 64 << 10;  // the usual vm.mmap_min_addr

bool is_canonical(std::uint64_t address) { return (address + (1ULL << 47)) >> 48 == 0; }

std::optional<std::uint64_t> word_at(const CoreFile& core, std::optional<std::uint64_t> address) {
  std::array<std::uint8_t, word> bytes{};
  if (!address || !core.read(*address, bytes)) return std::nullopt;
  return load<std::uint64_t>(bytes.data(), std::endian::little);
}

struct Decoded {
  Instruction instruction;
  std::string text;
};

std::optional<Decoded> decode_at(const CoreFile& core, std::uint64_t address) {
  std::array<std::uint8_t, 15> longest{};
  std::span<std::uint8_t> bytes = longest;
  while (!bytes.empty() && !core.read(address, bytes)) bytes = bytes.first(bytes.size() - 1);
  if (bytes.empty()) return std::nullopt;
  const Instruction instruction = code::x86_64_decoder.decode(bytes, address);
  if (!instruction.is_valid) return std::nullopt;
  return Decoded{instruction, code::x86_64_decoder.spell(bytes, address)};
}

std::optional<std::uint64_t> address_of(const MemoryOperand& operand, const Registers& registers) {
  if (operand.segment != MemoryOperand::Segment::none) return std::nullopt;
  const auto value = [&](code::Register number) {
    return number == code::no_register ? std::optional<std::uint64_t>(0) : registers.get(number);
  };
  const std::optional base = value(operand.base);
  const std::optional index = value(operand.index);
  if (!base || !index) return std::nullopt;
  return *base + (*index * operand.scale) + static_cast<std::uint64_t>(operand.displacement);
}

// Of an indirect call or jump, or a return, that is about to run.
std::optional<std::uint64_t> destination_of(const CoreFile& core, const Instruction& one,
                                            const Registers& registers) {
  if (one.flow == Flow::return_) return word_at(core, registers.stack_pointer());
  if (one.flow != Flow::indirect_call && one.flow != Flow::indirect_jump) return std::nullopt;
  return one.source.is_register() ? registers.get(one.source.number)
                                  : word_at(core, address_of(one.memory[0], registers));
}

// With the slot that a push or call implies, which comes last.
std::vector<MemoryOperand> operands_of(const Instruction& one) {
  std::vector<MemoryOperand> all(one.accesses().begin(), one.accesses().end());
  if (one.operation == code::Operation::push || one.is_call()) {
    all.push_back({.displacement = -std::int64_t{word},
                   .size = word,
                   .base = arch::x86_64_convention.stack_pointer,
                   .is_written = true});
  }
  return all;
}

using Question =
    std::function<std::optional<Access>(const access::Surveyed&, std::uint64_t file_address)>;

// Asks it of the function that holds a process's address, if that can be analyzed. The function's
// own unit usually has the answer, which saves reading all the others.
std::optional<Access> survey(const CoreFile& core, std::uint64_t address, const Question& ask) {
  const module::Mapping* mapping = core.code().find(address);
  const module::Module* module = mapping != nullptr ? mapping->image->module() : nullptr;
  if (module == nullptr) return std::nullopt;
  const std::optional in_file = mapping->image->code_address(mapping->offset_of(address));
  if (!in_file) return std::nullopt;
  std::optional<Access> answer;
  using enum access::Program::Search;
  for (const auto search : {nowhere, all_units}) {
    module->warnings().guard([&] {
      const access::Program program(*module, search);
      access::Survey::holding(program, {&*in_file, 1})
          .run([&](const access::Surveyed& one, unsigned) { answer = ask(one, *in_file); });
    });
    if (answer && answer->evidence <= AccessEvidence::flow) break;
  }
  return answer;
}

std::optional<Access> typed_access(const access::Surveyed& one, std::uint32_t instruction,
                                   std::size_t operand) {
  for (const access::Answer& answer : one.answers) {
    if (answer.instruction != instruction || answer.operand != operand) continue;
    Access access;
    access::describe(one, answer, access);
    if (!access.type.empty()) return access;
  }
  return std::nullopt;
}

// The load, in a call's own block, that gave it its destination.
std::optional<Access> origin_of_destination(const access::Surveyed& one, std::uint32_t call) {
  const std::span all = one.graph.instructions();
  if (!all[call].source.is_register()) return typed_access(one, call, 0);
  code::Register holder = all[call].source.number;
  const std::uint32_t first = one.graph.blocks()[one.graph.block_of(call)].first;
  for (std::uint32_t i = call; i > first && !all[i - 1].is_call();) {
    --i;
    if ((all[i].written & code::only(holder)) == 0) continue;
    if (all[i].operation != code::Operation::move || all[i].destination.size != word) break;
    if (all[i].source.is_memory()) return typed_access(one, i, 0);
    if (!all[i].source.is_register()) break;
    holder = all[i].source.number;
  }
  return std::nullopt;
}

class Explainer {
 public:
  Explainer(const CoreFile& core, const Trap& trap)
      : core_(&core), trap_(&trap), here_(trap.registers.program_counter().value_or(0)) {}

  std::optional<Fault> run() const {
    if (trap_->address ? trap_->address == here_ : !is_canonical(here_)) {
      if (const std::optional cause = why_not_code(here_)) return arrival(*cause);
    }
    const std::optional decoded = decode_at(*core_, here_);
    if (!decoded) return std::nullopt;
    std::optional<Fault> fault = data_fault(*decoded);
    return fault || trap_->address ? fault : departure(*decoded);
  }

 private:
  std::optional<FaultCause> why_not_code(std::uint64_t address) const {
    if (!is_canonical(address)) return FaultCause::non_canonical;
    if (trap_->is_unbacked) return FaultCause::unbacked;
    if (const std::optional permissions = core_->permissions_at(address)) {
      return (*permissions & PF_X) == 0 ? std::optional(FaultCause::not_executable) : std::nullopt;
    }
    if (address == 0) return FaultCause::null_pointer;
    return address < never_mapped ? FaultCause::near_null : FaultCause::unmapped;
  }

  // Control has reached what is no code. If a call did that, the stack leads back to it, and the
  // registers are still those that it used.
  Fault arrival(FaultCause cause) const {
    Fault fault{.action = FaultAction::jump, .cause = cause, .address = here_};
    const std::optional top = trap_->registers.stack_pointer();
    const std::optional back = word_at(*core_, top);
    if (!top || !back) return fault;
    Registers before = trap_->registers;
    before.set(arch::x86_64_convention.stack_pointer, *top + word);
    const auto find_call = [&](const access::Surveyed& one,
                               std::uint64_t last_byte) -> std::optional<Access> {
      const std::optional index = one.graph.index_holding(last_byte);
      if (!index || one.graph.instructions()[*index].end() != last_byte + 1) return {};
      const std::optional call = decode_at(*core_, *back - one.graph.instructions()[*index].size);
      if (!call || !call->instruction.is_call() ||
          destination_of(*core_, call->instruction, before) != here_) {
        return {};
      }
      fault.action = FaultAction::call;
      fault.instruction_address = call->instruction.address;
      fault.instruction = call->text;
      return origin_of_destination(one, *index);
    };
    fault.access = survey(*core_, *back - 1, find_call);
    return fault;
  }

  // A processor refuses to go to a non-canonical address before it leaves the instruction.
  std::optional<Fault> departure(const Decoded& decoded) const {
    const std::optional destination = destination_of(*core_, decoded.instruction, trap_->registers);
    if (!destination || is_canonical(*destination)) return std::nullopt;
    Fault fault{.action = decoded.instruction.is_call() ? FaultAction::call : FaultAction::jump,
                .cause = FaultCause::non_canonical,
                .address = *destination,
                .instruction_address = here_,
                .instruction = decoded.text};
    if (fault.action != FaultAction::call) return fault;
    fault.access = survey(*core_, here_, [](const access::Surveyed& one, std::uint64_t address) {
      const std::optional index = one.graph.index_of(address);
      return index ? origin_of_destination(one, *index) : std::nullopt;
    });
    return fault;
  }

  std::optional<Fault> data_fault(const Decoded& decoded) const {
    const std::vector<MemoryOperand> operands = operands_of(decoded.instruction);
    std::optional<Fault> fault;
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const std::optional address = address_of(operands[i], trap_->registers);
      if (!address) continue;
      const std::optional cause = trap_->address
                                      ? why_page_fault(operands[i], *address, *trap_->address)
                                      : why_protection_fault(operands[i], *address, decoded.text);
      if (!cause) continue;
      if (fault) return std::nullopt;
      chosen = i;
      fault = Fault{.action = operands[i].is_written ? FaultAction::write : FaultAction::read,
                    .cause = *cause,
                    .address = *address,
                    .size = operands[i].size,
                    .instruction_address = here_,
                    .instruction = decoded.text};
    }
    if (!fault || fault->cause == FaultCause::stack_overflow) return fault;
    fault->access = survey(*core_, here_, [&](const access::Surveyed& one, std::uint64_t address) {
      const std::optional index = one.graph.index_of(address);
      return index ? typed_access(one, *index, chosen) : std::nullopt;
    });
    const bool is_wild =
        fault->cause == FaultCause::unmapped || fault->cause == FaultCause::near_null;
    if (is_wild && is_from_null(*fault, operands[chosen])) fault->cause = FaultCause::null_pointer;
    return fault;
  }

  bool is_from_null(const Fault& fault, const MemoryOperand& operand) const {
    if (fault.address == 0) return true;
    if (fault.access && fault.access->kind == AccessKind::field &&
        std::cmp_equal(fault.address, fault.access->offset)) {
      return true;
    }
    // Either of two registers that are simply added may be the pointer, and so may a large number.
    return trap_->registers.get(operand.base) == 0 &&
           (operand.index == code::no_register || operand.scale > 1) && operand.displacement >= 0 &&
           std::cmp_less(operand.displacement, never_mapped);
  }

  std::optional<FaultCause> why_page_fault(const MemoryOperand& operand, std::uint64_t address,
                                           std::uint64_t reported) const {
    // An access that runs into a bad page is reported at the start of that.
    const bool agrees = reported == address || (reported - address < operand.size &&
                                                (operand.is_vague || reported % page == 0));
    if (!agrees) return std::nullopt;
    if (trap_->is_unbacked) return FaultCause::unbacked;
    const std::optional permissions = core_->permissions_at(reported);
    if (permissions.value_or(0) != 0) {
      const bool is_denied = operand.is_written && (permissions.value_or(0) & PF_W) == 0;
      return is_denied ? std::optional(FaultCause::read_only) : std::nullopt;
    }
    if (is_in_own_frame(reported)) return FaultCause::stack_overflow;
    if (permissions) return FaultCause::inaccessible;
    return reported < never_mapped ? FaultCause::near_null : FaultCause::unmapped;
  }

  std::optional<FaultCause> why_protection_fault(const MemoryOperand& operand,
                                                 std::uint64_t address,
                                                 std::string_view text) const {
    if (operand.is_vague) return std::nullopt;
    if (!is_canonical(address)) return FaultCause::non_canonical;
    if (text.starts_with('v')) text.remove_prefix(1);
    const bool needs_alignment =
        operand.size >= 16 &&
        (text.starts_with("movap") || text.starts_with("movdqa") || text.starts_with("movnt"));
    if (needs_alignment && address % operand.size != 0) return FaultCause::misaligned;
    // The kernel reports an overflow in the same way if that leaves no room for its handler.
    if (operand.size <= word && core_->permissions_at(address).value_or(0) == 0 &&
        is_in_own_frame(address)) {
      return FaultCause::stack_overflow;
    }
    return std::nullopt;
  }

  // Between the red zone and the part of the stack that is known to be good.
  bool is_in_own_frame(std::uint64_t address) const {
    const std::uint64_t top = trap_->registers.stack_pointer().value_or(0);
    if (address < top - arch::x86_64_convention.red_zone) return false;
    const ThreadState state = core_->state_of({.registers = trap_->registers});
    if (address < state.stack_address) return true;
    std::array<StackFrame, 2> frames;
    std::array registers{trap_->registers, trap_->registers};
    return unwind::Unwinder().walk(state, core_->code(), frames, registers).frames == 2 &&
           frames[1].origin == FrameOrigin::unwind_info && address < registers[1].stack_pointer();
  }

  const CoreFile* core_;
  const Trap* trap_;
  std::uint64_t here_;
};

}  // namespace

std::optional<Fault> explain_trap(const CoreFile& core, const Trap& trap) {
  return Explainer(core, trap).run();
}

}  // namespace dverg::profile
