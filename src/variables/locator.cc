#include "variables/locator.h"

#include <algorithm>

#include "dwarf/declarations.h"
#include "dwarf/frame_program.h"
#include "dwarf/ranges.h"
#include "elf/segments.h"
#include "module/function_flow.h"
#include "variables/block_lines.h"
#include "variables/pieces.h"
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

bool is_within_call(const module::Module& module, const dwarf::Entry& function,
                    std::uint64_t address) {
  const auto graph = module.flow().shared(function);
  const std::optional index = graph != nullptr ? graph->index_holding(address) : std::nullopt;
  return index && graph->instructions()[*index].is_call() && !graph->index_of(address);
}

// gcc tracks variables through the x87 stack as if pushes, pops and exchanges moved nothing.
void withdraw_x87(const elf::File& binary, Piece& piece) {
  const bool is_x86 = binary.machine() == EM_X86_64 || binary.machine() == EM_386;
  const std::uint64_t st0 = binary.machine() == EM_386 ? 11 : 33;
  if (!is_x86 || piece.kind != Piece::Kind::register_ || piece.term.number() - st0 >= 8) return;
  piece.kind = Piece::Kind::unavailable;
  piece.term = Term::unknown("in an x87 register that gcc loses track of");
}

// In split DWARF, gcc leaves it to the linker whether a thread-local variable has its offset in the
// block or its address in the block's image.
void correct_thread_offset(const elf::File& binary, Piece& piece) {
  if (piece.term.kind() != Term::Kind::thread_local_) return;
  const elf::Segment* image = find_segment(binary, PT_TLS);
  if (image == nullptr) return;
  const std::uint64_t offset = piece.term.number() - image->address;
  if (offset >= image->memory_size) return;
  if (piece.term.number() >= image->memory_size) {
    piece.term = Term::leaf(Term::Kind::thread_local_, offset);
  } else {
    piece.kind = Piece::Kind::unavailable;
    piece.term = Term::unknown("thread-local, at one of two places");
  }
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
  module_->warnings().guard([&] {
    storage = locate_or_throw(variable);
    const dwarf::Unit& unit = variable.unit();
    if (!unit.producer().starts_with("GNU")) return;
    for (Piece& piece : storage) {
      withdraw_x87(module_->binary(), piece);
      if (unit.split_id()) correct_thread_offset(module_->binary(), piece);
    }
  });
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

  if (!range->is_unbounded()) {
    if (awaits_earlier_line(*range, storage))
      return {Piece::missing("possibly set by an earlier line that runs later")};
    check_.withdraw_false(variable, *range, ranges, storage);
    complete_argument(variable, storage);
    return storage;
  }
  check_.withdraw_unpassed(variable, storage);
  // A single location claims to hold from the entry to the return.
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

// gcc marks statements in the source's order. clang marks instructions, wherever they were moved.
bool Locator::awaits_earlier_line(const dwarf::LocationRange& range, const Storage& storage) const {
  if (!overtakes_until_) {
    const CodePoint& point = scopes_->point();
    const bool may_overtake = point.moment.view != dwarf::Moment::last_view &&
                              !point.instance.unit().producer().starts_with("GNU");
    overtakes_until_ = may_overtake ? overtakes_until(point).value_or(0) : 0;
  }
  return *overtakes_until_ != 0 && check_.may_change_by(*overtakes_until_, range, storage);
}

// clang describes a member in the upper part of an argument's register only once it is taken out.
// The calling convention passes a small struct as whole words, so at the entry it is there.
void Locator::complete_argument(const dwarf::Entry& variable, Storage& storage) const {
  constexpr std::uint64_t word = 64;
  const dwarf::Entry& function = scopes_->function();
  if (storage.front().bit_size == 0 || variable.tag() != Tag::formal_parameter ||
      scopes_->point().instance != function ||
      entry_address(function) != scopes_->point().moment.address ||
      function.unit().producer().find("clang") == std::string_view::npos) {
    return;
  }
  const arch::CallingConvention* convention = arch::find_convention(module_->binary().machine());
  const std::uint64_t size = 8 * aggregate_size(variable).value_or(0);
  if (convention == nullptr || convention->word_size != 8 || size == 0 || size > 2 * word ||
      !dwarf::inherited(function, At::external) || may_be_jumped_to()) {
    return;
  }
  Storage words;
  for (std::uint64_t bit = 0; bit < size; bit += word) {
    const BitSpan span{bit, std::min(word, size - bit)};
    Storage parts = slice(storage, size, span, std::endian::little);
    const Piece& low = parts.front();
    if (low.kind == Piece::Kind::register_ && low.bit_offset == 0 &&
        low.term.number() < convention->register_names.size()) {
      parts = {{low.kind, low.term, span.size}};
    }
    for (Piece& part : parts) part.bit_size = part.bit_size != 0 ? part.bit_size : span.size;
    words.insert(words.end(), parts.begin(), parts.end());
  }
  storage = std::move(words);
}

Term Locator::unless_blank(const Term& value) const {
  bool is_blank = false;
  module_->warnings().guard([&] { is_blank = check_.reads_blank_slot(value); });
  return is_blank ? Term::unknown("in a stack slot that is not yet written") : value;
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
  if (needs_registers && shape().is_frameless_within(now, next_statement(function.unit(), now)) &&
      !is_within_call(*module_, function, now)) {
    return "in a frame that is being taken down";
  }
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
