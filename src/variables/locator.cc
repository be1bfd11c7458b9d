#include "variables/locator.h"

#include <algorithm>

#include "dwarf/declarations.h"
#include "dwarf/frame_program.h"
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
      storage = evaluate_location(location->owner.unit(), ranges.front().expression, {});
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
  Storage storage =
      evaluate_location(variable.unit(), range->expression,
                        {[&] { return frame_base(); }, [&] { return call_frame_address(); }});

  // A stack slot claims to hold its variable from the entry on, but the prologue has yet to fill
  // it. What the caller passed on the stack lies above the frame address, and is there already.
  const std::optional entry = entry_address(scopes_->function());
  if (!range->is_unbounded() || !entry || now.address < *entry || now.address >= body_address())
    return storage;
  for (Piece& piece : storage) {
    if (piece.kind != Piece::Kind::memory) continue;
    const auto [base, offset] = split_sum(piece.term);
    if (base.kind() == Term::Kind::module_address || base.kind() == Term::Kind::thread_local_)
      continue;
    const auto [frame, frame_offset] = split_sum(call_frame_address());
    if (base == frame && offset >= frame_offset) continue;
    piece.kind = Piece::Kind::unavailable;
    piece.term = Term::unknown("not stored until after the prologue");
  }
  return storage;
}

std::uint64_t Locator::body_address() const {
  if (!body_address_) body_address_ = address_after_prologue(scopes_->function());
  return *body_address_;
}

Term Locator::call_frame_address_at(std::uint64_t address) const {
  const std::optional<dwarf::FrameEntry> entry = module_->call_frames().find(address);
  const dwarf::Unit& unit = scopes_->function().unit();
  dwarf::FrameProgram program;
  const CfaRule rule = entry ? program.row_at(*entry, address).cfa : CfaRule{};
  if (rule.kind == CfaRule::Kind::undefined) return Term::unknown("in a frame without unwind info");
  if (rule.kind == CfaRule::Kind::expression)
    return evaluate_number(unit, {entry->section->region(), rule.expression}, {});
  return Term::leaf(Term::Kind::register_, rule.base)
      .plus(rule.offset, unit.encoding().address_size);
}

Term Locator::frame_base() const {
  const dwarf::Entry& function = scopes_->function();
  for (const dwarf::LocationRange& range : dwarf::read_locations(function, At::frame_base)) {
    if (!range.holds(scopes_->point().moment)) continue;
    const Term base = evaluate_number(function.unit(), range.expression,
                                      {.call_frame_address = [&] { return call_frame_address(); }});
    // clang names a register, which is the frame base only between the prologue and the epilogue.
    // There, the frame address is found in one way.
    Cursor first = range.expression;
    if (!range.is_unbounded() || first.at_end() ||
        dwarf::read_operation(first, {}).op != dwarf::Op::regx)
      return base;
    const bool is_set_up = call_frame_address() == call_frame_address_at(body_address());
    return is_set_up ? base : Term::unknown("in a frame that is being set up or taken down");
  }
  return Term::unknown("in no known frame");
}

}  // namespace dverg::variables
