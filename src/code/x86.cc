// x86 instructions, from Zydis's description into the neutral one.
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "code/decoder.h"

namespace dverg::code {
namespace {

struct Zydis {
  Zydis() {
    ZydisDecoderInit(&wide, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderInit(&narrow, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                               ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING})
      ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  }

  ZydisDecoder wide{};
  ZydisDecoder narrow{};
  ZydisFormatter formatter{};
};

const Zydis& zydis() {
  static const Zydis ready;
  return ready;
}

// Clearing it would cost a tenth of the decoding.
struct Decoded {
  bool read(const ZydisDecoder& decoder, Bytes code) {
    ZydisDecoderContext context;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.data(), code.size(),
                                                      &head)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &head, operands.data(),
                                                   head.operand_count));
  }

  ZydisDecodedInstruction head;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

constexpr Register rax = 0;
constexpr Register rcx = 2;
constexpr Register r11 = 11;
constexpr std::uint8_t first_vector = 17;
constexpr std::uint8_t first_upper_vector = 67;

constexpr auto general_registers = [] {
  constexpr std::array<Register, 16> by_encoding{0, 2, 1,  3,  7,  6,  4,  5,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
  std::array<Register, ZYDIS_REGISTER_R15 + 1> numbers{no_register};
  for (unsigned i = 0; i < 16; ++i) {
    numbers[ZYDIS_REGISTER_AX + i] = numbers[ZYDIS_REGISTER_EAX + i] =
        numbers[ZYDIS_REGISTER_RAX + i] = numbers[ZYDIS_REGISTER_AH + i] = by_encoding[i];
    if (i < 4) numbers[ZYDIS_REGISTER_AL + i] = by_encoding[i];
  }
  return numbers;
}();

Register general(ZydisRegister name) {
  return name <= ZYDIS_REGISTER_R15 ? general_registers[name] : no_register;
}

Operand register_operand(const ZydisDecodedOperand& operand) {
  const ZydisRegister name = operand.reg.value;
  const auto size = static_cast<std::uint8_t>(operand.size / 8);
  if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31) {
    const int index = (name - ZYDIS_REGISTER_XMM0) % 32;
    const int number = index < 16 ? first_vector + index : first_upper_vector + index - 16;
    return {Operand::Kind::vector, static_cast<std::uint8_t>(number), size};
  }
  const bool is_high_byte = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
  if (general(name) == no_register || is_high_byte) return {Operand::Kind::other, 0, size};
  return {Operand::Kind::register_, general(name), size};
}

MemoryOperand memory_operand(const ZydisDecodedOperand& operand, const Decoded& decoded,
                             std::uint64_t end) {
  const ZydisDecodedOperandMem& memory = operand.mem;
  const bool is_relative = memory.base == ZYDIS_REGISTER_RIP;
  using enum MemoryOperand::Segment;
  return {
      .displacement = static_cast<std::int64_t>((is_relative ? end : 0) + memory.disp.value),
      .size = static_cast<std::uint16_t>(operand.size / 8),
      .base = general(memory.base),
      .index = general(memory.index),
      .scale = memory.scale,
      .segment = memory.segment == ZYDIS_REGISTER_FS   ? thread
                 : memory.segment == ZYDIS_REGISTER_GS ? cpu
                                                       : none,
      .is_relative = is_relative,
      .is_read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
      .is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
      .is_vague = memory.type == ZYDIS_MEMOP_TYPE_VSIB ||
                  decoded.head.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED,
  };
}

void describe_operands(const Decoded& decoded, Instruction& result) {
  std::uint8_t memories = 0;
  unsigned position = 0;
  for (const ZydisDecodedOperand& operand :
       std::span(decoded.operands).first(decoded.head.operand_count)) {
    Operand described{Operand::Kind::other};
    const auto size = static_cast<std::uint8_t>(std::min(operand.size / 8, 255));
    const bool is_hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const RegisterSet set = only(general(operand.reg.value));
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) result.read |= set;
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) result.written |= set;
      if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
      described = register_operand(operand);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const bool is_stack = is_hidden && operand.mem.segment == ZYDIS_REGISTER_SS;
      if (is_stack || memories == result.memory.size()) continue;
      const MemoryOperand memory = memory_operand(operand, decoded, result.end());
      result.read |= only(memory.base) | only(memory.index);
      // Zydis 4.0 leaves out that some string instructions step their pointers.
      if (decoded.head.meta.category == ZYDIS_CATEGORY_STRINGOP)
        result.written |= only(memory.base);
      result.memory[memories] = memory;
      described = {Operand::Kind::memory, memories++, size};
    } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      const std::uint64_t base = operand.imm.is_relative != 0 ? result.end() : 0;
      result.constant = static_cast<std::int64_t>(base + operand.imm.value.u);
      described = {Operand::Kind::constant, 0, size};
    }
    if (is_hidden) continue;
    if (position < 2) (position == 0 ? result.destination : result.source) = described;
    ++position;
  }
}

bool moves_vector_whole(const ZydisDecodedInstruction& head) {
  switch (head.mnemonic) {
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVUPD:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVD:
    case ZYDIS_MNEMONIC_VMOVQ:
      return head.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED;
    default:
      return false;
  }
}

void untouch_memory(Instruction& result) {
  result.memory[0].is_read = result.memory[0].is_written = false;
}

Operation with_constant(Operation operation, std::int64_t constant, Instruction& result) {
  result.constant = constant;
  result.source = operation == Operation::multiply
                      ? result.destination
                      : Operand{Operand::Kind::constant, 0, result.destination.size};
  return operation;
}

Operation operation_of(const Decoded& decoded, Instruction& result) {
  const bool is_with_itself = result.destination.is_register() && result.source.is_register() &&
                              result.destination.number == result.source.number;
  const auto clear = [&] {
    result.read = 0;
    return with_constant(Operation::move, 0, result);
  };
  switch (decoded.head.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVNTI:
      return Operation::move;
    case ZYDIS_MNEMONIC_CDQE:
      result.destination = {Operand::Kind::register_, rax, 8};
      result.source = {Operand::Kind::register_, rax, 4};
      return Operation::move_signed;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
      return Operation::move_signed;
    case ZYDIS_MNEMONIC_LEA:
      return Operation::address;
    case ZYDIS_MNEMONIC_ADD:
      return Operation::add;
    case ZYDIS_MNEMONIC_INC:
      return with_constant(Operation::add, 1, result);
    case ZYDIS_MNEMONIC_DEC:
      return with_constant(Operation::subtract, 1, result);
    case ZYDIS_MNEMONIC_SUB:
      return is_with_itself ? clear() : Operation::subtract;
    case ZYDIS_MNEMONIC_XOR:
      return is_with_itself ? clear() : Operation::other;
    case ZYDIS_MNEMONIC_IMUL:
      return decoded.head.operand_count_visible == 3 ? Operation::multiply : Operation::other;
    case ZYDIS_MNEMONIC_SHL:
      if (result.source.kind != Operand::Kind::constant || result.constant > 62)
        return Operation::other;
      return with_constant(Operation::multiply, std::int64_t{1} << (result.constant & 63), result);
    case ZYDIS_MNEMONIC_AND:
      return Operation::bit_and;
    case ZYDIS_MNEMONIC_OR:
      return Operation::bit_or;
    case ZYDIS_MNEMONIC_XCHG:
      return Operation::exchange;
    case ZYDIS_MNEMONIC_CMP:
      return Operation::compare;
    case ZYDIS_MNEMONIC_TEST:
      return is_with_itself ? with_constant(Operation::compare, 0, result) : Operation::other;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
      result.source = std::exchange(result.destination, {});
      return Operation::push;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
      return Operation::pop;
    case ZYDIS_MNEMONIC_LEAVE:
      return Operation::leave;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTS:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTC:
      result.memory[0].is_vague = result.source.is_register();
      return Operation::other;
    case ZYDIS_MNEMONIC_SYSCALL:
      result.written |= only(rax) | only(rcx) | only(r11);
      return Operation::other;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
      untouch_memory(result);
      result.read = 0;
      return Operation::nothing;
    default:
      break;
  }
  const ZydisInstructionCategory category = decoded.head.meta.category;
  if (category == ZYDIS_CATEGORY_PREFETCH) {
    untouch_memory(result);
    return Operation::prefetch;
  }
  if (category == ZYDIS_CATEGORY_CMOV) return Operation::move_if;
  return moves_vector_whole(decoded.head) ? Operation::move : Operation::other;
}

Flow flow_of(const ZydisDecodedInstruction& head) {
  const bool is_direct = head.raw.imm[0].is_relative != 0;
  switch (head.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
      return is_direct ? Flow::branch : Flow::next;
    case ZYDIS_CATEGORY_UNCOND_BR:
      if (head.mnemonic != ZYDIS_MNEMONIC_JMP) return Flow::next;
      return is_direct ? Flow::jump : Flow::indirect_jump;
    case ZYDIS_CATEGORY_CALL:
      return is_direct ? Flow::call : Flow::indirect_call;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSRET:
      return Flow::return_;
    default:
      return head.mnemonic == ZYDIS_MNEMONIC_UD2 || head.mnemonic == ZYDIS_MNEMONIC_UD1 ||
                     head.mnemonic == ZYDIS_MNEMONIC_INT3
                 ? Flow::stop
                 : Flow::next;
  }
}

bool computes_on_floats(const Decoded& decoded) {
  if (decoded.head.operand_count == 0 || moves_vector_whole(decoded.head) ||
      decoded.head.meta.category == ZYDIS_CATEGORY_LOGICAL_FP)
    return false;
  const auto operands = std::span(decoded.operands).first(decoded.head.operand_count_visible);
  const auto memory =
      std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
  const ZydisElementType type =
      (memory != operands.end() ? *memory : decoded.operands[0]).element_type;
  return type >= ZYDIS_ELEMENT_TYPE_FLOAT16 && type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

template <bool is_wide>
Instruction decode(Bytes code, std::uint64_t address) {
  Decoded decoded;
  if (!decoded.read(is_wide ? zydis().wide : zydis().narrow, code))
    return {.address = address, .size = 1, .flow = Flow::stop, .is_valid = false};
  const ZydisInstructionAttributes attributes = decoded.head.attributes;
  constexpr ZydisInstructionAttributes repeats =
      ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  Instruction result{.address = address,
                     .size = decoded.head.length,
                     .flow = flow_of(decoded.head),
                     .is_repeated = (attributes & repeats) != 0,
                     .is_floating = computes_on_floats(decoded)};
  describe_operands(decoded, result);
  result.operation = operation_of(decoded, result);
  result.is_atomic = (attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                     (result.operation == Operation::exchange && !result.accesses().empty());
  if (result.flow != Flow::next) result.source = std::exchange(result.destination, {});
  return result;
}

std::string spell(Bytes code, std::uint64_t address) {
  Decoded decoded;
  std::array<char, 128> text{};
  if (!decoded.read(zydis().wide, code) ||
      !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
          &zydis().formatter, &decoded.head, decoded.operands.data(),
          decoded.head.operand_count_visible, text.data(), text.size(), address, nullptr)))
    return "(bad)";
  return text.data();
}

}  // namespace

constinit const Decoder x86_64_decoder{decode<true>, spell, true};
constinit const Decoder i386_decoder{decode<false>};

}  // namespace dverg::code
