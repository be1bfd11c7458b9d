#include "dwarf/frame_program.h"

#include <elf.h>

#include <algorithm>
#include <memory>

#include "base/format.h"

namespace dverg::dwarf {
namespace {

using Kind = RegisterRule::Kind;

enum class Instruction : std::uint8_t {
  nop,
  set_loc,
  advance_loc1,
  advance_loc2,
  advance_loc4,
  offset_extended,
  restore_extended,
  undefined,
  same_value,
  register_,
  remember_state,
  restore_state,
  def_cfa,
  def_cfa_register,
  def_cfa_offset,
  def_cfa_expression,
  expression,
  offset_extended_sf,
  def_cfa_sf,
  def_cfa_offset_sf,
  val_offset,
  val_offset_sf,
  val_expression,
  mips_advance_loc8 = 0x1d,
  negate_ra_state_with_pc = 0x2c,
  negate_ra_state,  // on SPARC, window_save
  args_size,
  negative_offset_extended,
  // These hold an operand in their low six bits.
  advance_loc = 0x40,
  offset = 0x80,
  restore = 0xc0,
};

constexpr std::uint8_t operand_mask = 0x3f;

Instruction instruction_of(std::uint8_t opcode) {
  return static_cast<Instruction>(opcode > operand_mask ? opcode & ~operand_mask : opcode);
}

// AArch64's pseudo-register that says whether the return address is signed.
bool is_signing_state(const FrameEntry& entry, std::uint32_t number) {
  return number == 34 && entry.section->machine() == EM_AARCH64;
}

bool may_be_nonzero(const RegisterRule& rule) {
  constexpr std::uint8_t lit0 = 0x30;
  return rule.kind != Kind::is_expression || rule.expression.size() != 1 ||
         rule.expression[0] != lit0;
}

// Unsigned, so that an absurd factor wraps.
std::int64_t scaled(const FrameEntry& entry, std::uint64_t factor) {
  return static_cast<std::int64_t>(factor * entry.common.data_alignment);
}

// An absurd distance ends the entry.
std::uint64_t advanced(const FrameEntry& entry, std::uint64_t from, std::uint64_t steps) {
  std::uint64_t distance = 0;
  const bool overflows = __builtin_mul_overflow(steps, entry.common.code_alignment, &distance);
  return overflows || distance > entry.end - from ? entry.end : from + distance;
}

[[noreturn, gnu::cold]] void fail_unknown(Cursor at, std::uint8_t opcode) {
  at.region().fail(ErrorCode::unsupported, at.offset() - 1,
                   format("unknown call frame instruction {:#x}", unsigned{opcode}));
}

}  // namespace

inline void FrameProgram::set(const FrameEntry& entry, const RegisterRule& rule) {
  const RegisterRule* known = row_.rule(rule.number);
  const std::size_t slot = known != nullptr ? known - row_.rules_.items : row_.rule_count_;
  if (slot == limits::rules_per_frame) [[unlikely]] {
    entry.section->region().fail(ErrorCode::limit, entry.offset, "too many registers have rules");
  }
  std::construct_at(&row_.rules_.items[slot], rule);
  if (known == nullptr) ++row_.rule_count_;
  if (is_signing_state(entry, rule.number)) row_.return_address_is_signed = may_be_nonzero(rule);
}

void FrameProgram::restore(const FrameEntry& entry, std::uint32_t number) {
  const std::span initial(saved_rules_.items + initial_.first_rule, initial_.rule_count);
  if (const auto rule = std::ranges::find(initial, number, &RegisterRule::number);
      rule != initial.end()) {
    set(entry, *rule);
  } else if (const RegisterRule* known = row_.rule(number)) {
    RegisterRule* rules = row_.rules_.items;
    rules[known - rules] = rules[--row_.rule_count_];
  }
  if (is_signing_state(entry, number)) {
    row_.return_address_is_signed = initial_.return_address_is_signed;
  }
}

FrameProgram::State FrameProgram::save() {
  const State state{row_.cfa, row_.return_address_is_signed, saved_rule_count_, row_.rule_count_};
  std::uninitialized_copy_n(row_.rules_.items, state.rule_count,
                            saved_rules_.items + state.first_rule);
  saved_rule_count_ += state.rule_count;
  return state;
}

void FrameProgram::load(const State& state) {
  row_.cfa = state.cfa;
  row_.return_address_is_signed = state.return_address_is_signed;
  row_.rule_count_ = state.rule_count;
  std::uninitialized_copy_n(saved_rules_.items + state.first_rule, state.rule_count,
                            row_.rules_.items);
}

// Hand-written code goes from an expression back to a register and counts on the old offset, so
// each instruction leaves alone what it does not state, as in libgcc.
[[gnu::always_inline]] inline void FrameProgram::change_cfa(const FrameEntry& entry, Cursor& in,
                                                            std::uint8_t opcode) {
  CfaRule& cfa = row_.cfa;
  const auto read_base = [&] {
    cfa.kind = CfaRule::Kind::register_offset;
    cfa.base = read_register_number(in);
  };
  switch (instruction_of(opcode)) {
    case Instruction::def_cfa_register:
      read_base();
      break;
    case Instruction::def_cfa:
      read_base();
      [[fallthrough]];
    case Instruction::def_cfa_offset:
      cfa.offset = static_cast<std::int64_t>(in.uleb());
      break;
    case Instruction::def_cfa_sf:
      read_base();
      [[fallthrough]];
    case Instruction::def_cfa_offset_sf:
      cfa.offset = scaled(entry, in.sleb());
      break;
    case Instruction::def_cfa_expression:
      cfa.kind = CfaRule::Kind::expression;
      cfa.expression = in.bytes(in.uleb());
      break;
    default:
      fail_unknown(in, opcode);
  }
}

// The operands in braces are read from left to right.
[[gnu::always_inline]] inline void FrameProgram::change_rules(const FrameEntry& entry, Cursor& in,
                                                              std::uint8_t opcode) {
  const auto number = [&] { return read_register_number(in); };
  const std::uint32_t low_bits = opcode & operand_mask;
  const std::uint16_t machine = entry.section->machine();
  switch (instruction_of(opcode)) {
    case Instruction::nop:
      break;
    case Instruction::offset:
      set(entry, {low_bits, Kind::at_offset, scaled(entry, in.uleb())});
      break;
    case Instruction::offset_extended:
      set(entry, {number(), Kind::at_offset, scaled(entry, in.uleb())});
      break;
    case Instruction::offset_extended_sf:
      set(entry, {number(), Kind::at_offset, scaled(entry, in.sleb())});
      break;
    case Instruction::negative_offset_extended:
      set(entry, {number(), Kind::at_offset, scaled(entry, -in.uleb())});
      break;
    case Instruction::val_offset:
      set(entry, {number(), Kind::is_offset, scaled(entry, in.uleb())});
      break;
    case Instruction::val_offset_sf:
      set(entry, {number(), Kind::is_offset, scaled(entry, in.sleb())});
      break;
    case Instruction::undefined:
      set(entry, {number(), Kind::undefined});
      break;
    case Instruction::same_value:
      set(entry, {number(), Kind::same_value});
      break;
    case Instruction::register_:
      set(entry, {number(), Kind::in_register, number()});
      break;
    case Instruction::expression:
      set(entry, {number(), Kind::at_expression, 0, in.bytes(in.uleb())});
      break;
    case Instruction::val_expression:
      set(entry, {number(), Kind::is_expression, 0, in.bytes(in.uleb())});
      break;
    case Instruction::restore:
      restore(entry, low_bits);
      break;
    case Instruction::restore_extended:
      restore(entry, number());
      break;
    case Instruction::remember_state:
      if (depth_ == remembered_.size()) in.fail(ErrorCode::limit, "too many states are remembered");
      remembered_[depth_++] = save();
      break;
    case Instruction::restore_state:
      if (depth_ == 0) in.fail(ErrorCode::malformed, "no state is remembered to be restored");
      load(remembered_[--depth_]);
      saved_rule_count_ = remembered_[depth_].first_rule;
      break;
    case Instruction::args_size:  // only a landing pad needs it
      in.uleb();
      break;
    case Instruction::negate_ra_state:
      if (machine == EM_SPARC || machine == EM_SPARC32PLUS || machine == EM_SPARCV9) {
        for (std::uint32_t i = 0; i < 16; ++i) {
          set(entry, {16 + i, Kind::at_offset, std::int64_t{i} * entry.common.address_size});
        }
        break;
      }
      [[fallthrough]];
    case Instruction::negate_ra_state_with_pc:
      if (machine != EM_AARCH64) fail_unknown(in, opcode);
      row_.return_address_is_signed = !row_.return_address_is_signed;
      break;
    default:
      change_cfa(entry, in, opcode);
  }
}

void FrameProgram::run(const FrameEntry& entry, Cursor& instructions, std::uint64_t address) {
  Cursor in = instructions;
  std::uint64_t begin = row_.end;
  std::uint64_t next = begin;
  while (next <= address) {
    begin = next;
    if (in.at_end()) {
      next = entry.end;
      break;
    }
    const std::uint8_t opcode = in.u8();
    switch (instruction_of(opcode)) {
      case Instruction::advance_loc:
        next = advanced(entry, begin, opcode & operand_mask);
        break;
      case Instruction::advance_loc1:
        next = advanced(entry, begin, in.u8());
        break;
      case Instruction::advance_loc2:
        next = advanced(entry, begin, in.u16());
        break;
      case Instruction::advance_loc4:
        next = advanced(entry, begin, in.u32());
        break;
      case Instruction::mips_advance_loc8:
        next = advanced(entry, begin, in.u64());
        break;
      case Instruction::set_loc: {
        Cursor operand = in;  // keeps `in` in registers
        next = std::min(entry.section->read_address(operand, entry), entry.end);
        if (next < begin) in.fail(ErrorCode::malformed, "the rows' addresses go backwards");
        in = operand;
        break;
      }
      default:
        change_rules(entry, in, opcode);
    }
  }
  row_.begin = begin;
  row_.end = next;
  instructions = in;
}

Cursor FrameProgram::start(const FrameEntry& entry) {
  const Region& region = entry.section->region();
  initial_ = {};
  load(initial_);
  depth_ = 0;
  saved_rule_count_ = 0;

  row_.end = entry.begin;
  Cursor common(region, entry.common.instructions);
  run(entry, common, entry.begin);
  if (!common.at_end() || row_.end != entry.end) {
    region.fail(ErrorCode::malformed, entry.common.offset, "the common entry changes the address");
  }
  // What it remembered cannot be restored by another entry.
  depth_ = 0;
  saved_rule_count_ = 0;
  initial_ = save();
  row_.end = entry.begin;
  return {region, entry.instructions};
}

const FrameRow& FrameProgram::row_at(const FrameEntry& entry, std::uint64_t address) {
  Cursor instructions = start(entry);
  run(entry, instructions, address);
  return row_;
}

}  // namespace dverg::dwarf
