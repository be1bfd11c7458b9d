#include "variables/locator.h"

#include <algorithm>

#include "arch/jumps.h"
#include "dwarf/declarations.h"
#include "dwarf/frame_program.h"
#include "dwarf/ranges.h"
#include "variables/prologue.h"

namespace dverg::variables {
namespace {

std::optional<Storage> constant_of(const dwarf::Entry& variable) {
  const std::optional<dwarf::Inherited> constant = dwarf::inherited(variable, At::const_value);
  if (!constant) return std::nullopt;
  const dwarf::Value& value = constant->value;
  switch (dwarf::value_class(value.form)) {
    case dwarf::ValueClass::block:
      return Storage{{.kind = Piece::Kind::bytes, .bytes = value.bytes()}};
    case dwarf::ValueClass::string: {
      const std::string_view text = constant->owner.unit().string(value);
      return Storage{
          {.kind = Piece::Kind::bytes, .bytes = as_bytes({text.data(), text.size() + 1})}};
    }
    default:
      // Its type says which of these bits count, and whether the top one is a sign.
      return Storage{{Piece::Kind::value, Term::constant(value.number)}};
  }
}

// A register plus a constant.
std::pair<Term, std::int64_t> split_sum(const Term& term) {
  if (term.kind() != Term::Kind::operation || term.op() != dwarf::Op::plus ||
      term.right().kind() != Term::Kind::constant) {
    return {term, 0};
  }
  return {term.left(), term.right().bits(0, 8 * term.size(), true).number()};
}

}  // namespace

Storage locate_static(const dwarf::Entry& variable) {
  Storage storage{Piece{}};
  variable.unit().context().warnings().guard([&] {
    if (const std::optional<dwarf::Inherited> location = dwarf::inherited(variable, At::location)) {
      const std::vector<dwarf::LocationRange> ranges = dwarf::read_locations(location->owner);
      if (ranges.size() != 1 || !ranges.front().is_unbounded()) return;
      storage = evaluate_location(location->owner.unit(), ranges.front().expression,
                                  {.base_register = [](std::uint64_t) { return Term(); }});
      if (std::ranges::count(storage, Piece::Kind::register_, &Piece::kind) != 0)
        storage = {Piece{}};
    } else {
      storage = constant_of(variable).value_or(storage);
    }
  });
  return storage;
}

Storage Locator::locate(const dwarf::Entry& variable) const {
  Storage storage{Piece::missing("in damaged debug info")};
  module_->warnings().guard([&] { storage = locate_or_throw(variable); });
  return storage;
}

Storage Locator::locate_or_throw(const dwarf::Entry& variable) const {
  if (!variable.value(At::location)) return locate_static(variable);
  const dwarf::Moment now = scopes_->point().moment;
  const std::vector<dwarf::LocationRange> ranges = dwarf::read_locations(variable);
  const auto range = std::ranges::find_if(ranges, [&](const auto& one) { return one.holds(now); });
  if (range == ranges.end()) return {Piece{}};
  // A label may lie between two views, and what holds before it is not so for those who jump there.
  if (!range->holds({now.address}) && may_be_jumped_to())
    return {Piece::missing("in a place that depends on the path here")};
  bool names_registers = false;
  const auto on_register = [&](std::uint64_t number) {
    names_registers = true;
    return base_register(number);
  };
  Storage storage = evaluate_location(
      variable.unit(), range->expression,
      {[&] { return frame_base(); }, [&] { return call_frame_address(); }, on_register});

  // A single location claims to hold from the entry to the return.
  if (!range->is_unbounded()) return storage;
  for (Piece& piece : storage) {
    const bool needs_registers = names_registers || piece.kind == Piece::Kind::register_;
    const char* reason =
        needs_frame(piece, needs_registers) ? why_frame_is_not_ready(needs_registers) : nullptr;
    if (reason == nullptr) continue;
    piece.kind = Piece::Kind::unavailable;
    piece.term = Term::unknown(reason);
  }
  return storage;
}

bool Locator::may_be_jumped_to() const {
  const elf::File& binary = module_->binary();
  return std::ranges::any_of(dwarf::code_ranges(scopes_->function()), [&](dwarf::Range range) {
    const auto section = std::ranges::find_if(binary.sections(), [&](const elf::Section& one) {
      return one.is_code() && one.has_bytes() && one.holds(range.begin) && one.holds(range.end - 1);
    });
    if (section == binary.sections().end()) return true;
    return arch::may_jump_to(
        binary.machine(),
        binary.stored_bytes(*section).subspan(range.begin - section->address,
                                              range.end - range.begin),
        static_cast<std::int64_t>(scopes_->point().moment.address - range.begin));
  });
}

bool Locator::needs_frame(const Piece& piece, bool needs_registers) const {
  if (piece.kind == Piece::Kind::register_) return shape().saves(piece.term.number());
  if (piece.kind != Piece::Kind::memory) return false;
  const auto [base, offset] = split_sum(piece.term);
  if (base.kind() == Term::Kind::module_address || base.kind() == Term::Kind::thread_local_)
    return false;
  // What the caller passed on the stack lies above the frame address, and is always there.
  const auto [frame, frame_offset] = split_sum(call_frame_address());
  return needs_registers || base != frame || offset < frame_offset;
}

// Null if it is ready.
const char* Locator::why_frame_is_not_ready(bool needs_registers) const {
  const dwarf::Entry& function = scopes_->function();
  const std::uint64_t now = scopes_->point().moment.address;
  const std::optional entry = entry_address(function);
  if (entry && now >= *entry && now < body_address()) return "not stored until after the prologue";
  if (shape().is_frameless(rule_now())) return "in a frame that is not set up here";
  // Nothing tells where an epilogue restores a register, but it is after the last statement starts.
  if (needs_registers && shape().is_frameless_within(now, next_statement(function.unit(), now)))
    return "in a frame that is being taken down";
  return nullptr;
}

std::uint64_t Locator::body_address() const {
  if (!body_address_) body_address_ = address_after_prologue(scopes_->function());
  return *body_address_;
}

const FrameShape& Locator::shape() const {
  if (!shape_) {
    const std::optional entry = entry_address(scopes_->function());
    if (!entry || dwarf::code_ranges(scopes_->function()).empty())
      scopes_->function().fail(ErrorCode::malformed, "a function with variables has no code");
    shape_.emplace(*module_, *entry, body_address());
  }
  return *shape_;
}

CfaRule Locator::rule_now() const {
  const std::uint64_t address = scopes_->point().moment.address;
  const std::optional<dwarf::FrameEntry> entry = module_->call_frames().find(address);
  dwarf::FrameProgram program;
  return entry ? program.row_at(*entry, address).cfa : CfaRule{};
}

Term Locator::call_frame_address() const { return frame_address_by(rule_now()); }

Term Locator::frame_address_by(const CfaRule& rule) const {
  const dwarf::Unit& unit = scopes_->function().unit();
  if (rule.kind == CfaRule::Kind::undefined) return Term::unknown("in a frame without unwind info");
  if (rule.kind == CfaRule::Kind::expression) {
    const std::optional entry = module_->call_frames().find(scopes_->point().moment.address);
    return entry ? evaluate_number(unit, {entry->section->region(), rule.expression}, {}) : Term();
  }
  return Term::leaf(Term::Kind::register_, rule.base)
      .plus(rule.offset, unit.encoding().address_size);
}

// clang names one register as the frame base of a whole function.
std::optional<std::uint64_t> Locator::frame_register() const {
  const dwarf::Entry& function = scopes_->function();
  const dwarf::Value base = function.value(At::frame_base);
  if (!base || dwarf::value_class(base.form) != dwarf::ValueClass::block) return std::nullopt;
  Cursor expression(function.unit().region(), base.bytes());
  if (expression.at_end()) return std::nullopt;
  const dwarf::Operation first = dwarf::read_operation(expression, {});
  return first.op == dwarf::Op::regx ? std::optional(first.first) : std::nullopt;
}

// It means the value that the register has in the body, and not in the prologue, in the epilogue or
// while arguments are pushed. That lies at a fixed distance from the frame address.
Term Locator::steady_value(std::uint64_t register_number) const {
  const std::optional<CfaRule> steady = shape().steady_rule(register_number);
  if (!steady) return Term::unknown("in a frame whose size is not known");
  if (steady->kind != CfaRule::Kind::expression && steady->base == register_number) {
    return call_frame_address().plus(-steady->offset,
                                     scopes_->function().unit().encoding().address_size);
  }
  const char* reason = why_frame_is_not_ready(true);
  return reason != nullptr ? Term::unknown(reason)
                           : Term::leaf(Term::Kind::register_, register_number);
}

Term Locator::base_register(std::uint64_t number) const {
  if (number == frame_register()) return steady_value(number);
  // Where it pushes arguments, clang gives the steady stack pointer as the frame address plus a
  // constant. gcc gives the frame address alone, and means a register's content.
  const dwarf::Value base = scopes_->function().value(At::frame_base);
  const bool is_sum = base && dwarf::value_class(base.form) == dwarf::ValueClass::block &&
                      base.bytes().size() > 1 &&
                      static_cast<dwarf::Op>(base.bytes().front()) == dwarf::Op::call_frame_cfa;
  return is_sum && shape().is_stack_pointer(number) ? frame_base()
                                                    : Term::leaf(Term::Kind::register_, number);
}

Term Locator::frame_base() const {
  if (const std::optional number = frame_register()) return steady_value(*number);
  const dwarf::Entry& function = scopes_->function();
  for (const dwarf::LocationRange& range : dwarf::read_locations(function, At::frame_base)) {
    if (!range.holds(scopes_->point().moment)) continue;
    return evaluate_number(function.unit(), range.expression,
                           {.call_frame_address = [&] { return call_frame_address(); }});
  }
  return Term::unknown("in no known frame");
}

}  // namespace dverg::variables
