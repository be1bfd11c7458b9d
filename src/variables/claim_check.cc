#include "variables/claim_check.h"

#include <algorithm>

#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/scope_index.h"
#include "dwarf/traits.h"
#include "module/function_flow.h"
#include "variables/location_expression.h"
#include "variables/pieces.h"

namespace dverg::variables {
namespace {

using dwarf::Op;
using Written = Provenance::Written;

// Stands for the frame address in a location that is evaluated for no instruction in particular.
constexpr std::uint64_t frame_register = ~std::uint64_t{0};

bool is_by_gcc(const dwarf::Entry& function) {
  return function.unit().producer().starts_with("GNU");
}

// gcc records its options, and the last level counts.
bool is_optimized_by_gcc(const dwarf::Entry& function) {
  const std::string_view producer = function.unit().producer();
  const std::size_t level = producer.rfind(" -O");
  return is_by_gcc(function) && level != std::string_view::npos &&
         !producer.substr(level).starts_with(" -O0");
}

std::optional<Piece> piece_starting_at(const Storage& storage, std::uint64_t bit) {
  if (is_plain_memory(storage)) return Piece{Piece::Kind::memory, storage[0].term.plus(bit / 8)};
  std::uint64_t begin = 0;
  for (const Piece& piece : storage) {
    if (begin == bit) return piece;
    begin += piece.bit_size;
  }
  return std::nullopt;
}

// Past typedefs and qualifiers.
std::optional<dwarf::Entry> plain_type(dwarf::Entry entry) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const std::optional<dwarf::Inherited> type = dwarf::inherited(entry, At::type);
    const std::optional next = type ? type->owner.unit().reference(type->value) : std::nullopt;
    if (!next) break;
    entry = *next;
    const Tag tag = entry.tag();
    if (tag != Tag::typedef_ && tag != Tag::const_type && tag != Tag::volatile_type) return entry;
  }
  return std::nullopt;
}

// 0 unless it is that shift, by a constant.
std::uint64_t shift_of(const Term& term, Op op) {
  return term.kind() == Term::Kind::operation && term.op() == op &&
                 term.right().kind() == Term::Kind::constant
             ? term.right().number()
             : 0;
}

// Whether it shifts up and then down within `width` bits, as a narrow register would to take out a
// signed bit-field. In a whole word, the bits that should have dropped out come back.
bool shifts_as_if_narrow(const Term& term, std::uint64_t width) {
  if (term.kind() != Term::Kind::operation) return false;
  if (const std::uint64_t down = shift_of(term, Op::shr) + shift_of(term, Op::shra)) {
    const std::uint64_t up = shift_of(term.left(), Op::shl);
    if (up != 0 && up <= down && down < width && width <= 32) return true;
    width = up == down && up < 64 ? std::min(width, 64 - up) : 64;
    return shifts_as_if_narrow(up != 0 ? term.left().left() : term.left(), width);
  }
  return shifts_as_if_narrow(term.left(), width) || shifts_as_if_narrow(term.right(), width);
}

// Whether the variable gets a value where the range begins, and does not just move.
bool begins_with_assignment(const dwarf::LocationRange& range,
                            std::span<const dwarf::LocationRange> ranges) {
  return range.begin.view != 0 || std::ranges::none_of(ranges, [&](const auto& other) {
           return range.begin.address - other.end.address <= 1;
         });
}

void withdraw(Piece& piece, const char* reason) {
  piece.kind = Piece::Kind::unavailable;
  piece.term = Term::unknown(reason);
}

}  // namespace

std::optional<std::uint64_t> aggregate_size(const dwarf::Entry& variable) {
  const std::optional type = plain_type(variable);
  if (!type) return std::nullopt;
  const Tag tag = type->tag();
  const bool is_aggregate = dwarf::is_record(tag) || tag == Tag::array_type;
  return is_aggregate ? std::optional(type->value(At::byte_size).number) : std::nullopt;
}

const code::FlowGraph* ClaimCheck::graph() {
  if (!graph_) graph_ = module_->flow().shared(function_);
  return graph_->get();
}

Provenance* ClaimCheck::provenance() {
  if (!provenance_) {
    const arch::CallingConvention* convention = arch::find_convention(module_->binary().machine());
    if (convention == nullptr || graph() == nullptr || !graph()->decoder().describes_data)
      return nullptr;
    provenance_.emplace(*module_, *graph(), *convention);
  }
  return &*provenance_;
}

bool ClaimCheck::may_be_jumped_to() {
  const code::FlowGraph* flow = graph();
  const std::optional index = flow != nullptr ? flow->index_of(address_) : std::nullopt;
  if (!index) return true;
  const code::Block& block = flow->blocks()[flow->block_of(*index)];
  if (block.first != *index) return false;
  return std::ranges::any_of(block.predecessors, [&](code::BlockId id) {
    const code::Instruction& last = flow->instructions(flow->blocks()[id]).back();
    return last.end() != address_ || !last.may_go_on() ||
           (last.flow == code::Flow::branch && last.target() == address_);
  });
}

bool ClaimCheck::may_change_by(std::uint64_t end, const dwarf::LocationRange& range,
                               const Storage& storage) {
  const code::FlowGraph* flow = graph();
  const std::optional first = flow != nullptr ? flow->index_of(address_) : std::nullopt;
  const std::optional last = first ? flow->index_holding(end - 1) : std::nullopt;
  if (!last || flow->block_of(*first) != flow->block_of(*last)) return false;
  code::RegisterSet written = 0;
  for (const code::Instruction& one : flow->instructions().subspan(*first, *last + 1 - *first)) {
    if (one.flow != code::Flow::next && !one.is_call()) return false;
    written |= one.written;
  }
  return range.end.address <= end || std::ranges::any_of(storage, [&](const Piece& piece) {
           return piece.kind == Piece::Kind::register_ && piece.term.number() < 32 &&
                  (written >> piece.term.number() & 1) != 0;
         });
}

std::optional<Place> ClaimCheck::place_of(const Piece& piece, std::uint64_t address) {
  const auto [base, offset] = split_sum(piece.term);
  if (base.kind() != Term::Kind::register_) return std::nullopt;
  if (piece.kind == Piece::Kind::memory && base.number() == frame_register)
    return Place{Place::Kind::slot, offset};
  const arch::CallingConvention* convention = arch::find_convention(module_->binary().machine());
  if (convention == nullptr || base.number() >= convention->register_names.size())
    return std::nullopt;
  if (piece.kind == Piece::Kind::register_)
    return Place{Place::Kind::register_, static_cast<std::int64_t>(base.number())};
  const bool may_be_slot =
      piece.kind == Piece::Kind::memory &&
      (base.number() == convention->stack_pointer || base.number() == convention->frame_pointer);
  if (!may_be_slot || provenance() == nullptr) return std::nullopt;
  return provenance()->slot_at(address, base.number(), offset);
}

bool ClaimCheck::reads_slot(const Term& term, absl::FunctionRef<bool(Place)> is_wanted) {
  if (term.kind() < Term::Kind::load) return false;
  if (term.kind() == Term::Kind::load) {
    const std::optional slot = place_of({Piece::Kind::memory, term.left()}, address_);
    return slot ? is_wanted(*slot) : reads_slot(term.left(), is_wanted);
  }
  return reads_slot(term.left(), is_wanted) || reads_slot(term.right(), is_wanted) ||
         (term.kind() == Term::Kind::choice && reads_slot(term.otherwise(), is_wanted));
}

bool ClaimCheck::reads_blank_slot(const Term& term) {
  return term.kind() >= Term::Kind::load && is_optimized_by_gcc(function_) &&
         reads_slot(term, [&](Place slot) {
           return provenance()->written(address_, slot) == Written::never;
         });
}

void ClaimCheck::withdraw_false(const dwarf::Entry& variable, const dwarf::LocationRange& range,
                                std::span<const dwarf::LocationRange> ranges, Storage& storage) {
  // A struct that is whole in memory may be filled member by member, and is judged so when read.
  const bool is_whole_in_memory = is_plain_memory(storage);
  if (!is_by_gcc(function_) || (is_whole_in_memory && aggregate_size(variable))) return;
  // gcc takes the late store for another value's, and ends the range there.
  const auto awaits_store = [&](Place slot) {
    return provenance()->written(address_, slot) != Written::always ||
           (slot.number < 0 && begins_with_assignment(range, ranges) &&
            provenance()->is_next_written(range.begin.address, range.end.address, slot));
  };
  for (Piece& piece : storage) {
    const bool is_stored = piece.kind == Piece::Kind::memory;
    if (reads_slot(is_stored ? Term::load(piece.term, 1) : piece.term, awaits_store))
      withdraw(piece, "in a stack slot that is not yet written");
    if (piece.kind != Piece::Kind::value || piece.term.kind() != Term::Kind::operation) continue;
    const std::optional type = plain_type(variable);
    const std::uint64_t size = type ? type->value(At::byte_size).number : 8;
    if (shifts_as_if_narrow(piece.term, piece.bit_size != 0 ? piece.bit_size : 8 * size))
      withdraw(piece, "computed by a formula that gcc gets wrong");
  }
  if (!is_whole_in_memory) check_struct(variable, ranges, storage);
}

void ClaimCheck::withdraw_unpassed(const dwarf::Entry& variable, Storage& storage) {
  // It lists a function's calls only when it optimizes.
  if (variable.tag() != Tag::formal_parameter || !is_plain_memory(storage) ||
      is_by_gcc(function_) ||
      !(function_.value(At::call_all_calls) || function_.value(At::GNU_all_call_sites))) {
    return;
  }
  const std::optional slot = place_of(storage.front(), address_);
  if (!slot || slot->number < 0) return;
  const auto size = static_cast<unsigned>(aggregate_size(variable).value_or(1));
  if (!provenance()->may_be_used(*slot, size))
    withdraw(storage.front(), "unused, so the caller may not have passed it");
}

void ClaimCheck::check_struct(const dwarf::Entry& variable,
                              std::span<const dwarf::LocationRange> ranges, Storage& storage) {
  const std::optional whole_size = aggregate_size(variable);
  if (!whole_size) return;
  const auto frame = [] { return Term::leaf(Term::Kind::register_, frame_register); };
  std::vector<Storage> claims;
  for (const dwarf::LocationRange& range : ranges) {
    claims.push_back(evaluate_location(variable.unit(), range.expression, {frame, frame}));
    // Only what gcc follows by value is ever computed.
    const auto is_computed = [](const Piece& piece) { return piece.kind >= Piece::Kind::value; };
    if (std::ranges::any_of(claims.back(), is_computed)) return;
  }
  if (provenance() == nullptr) return;

  const std::uint64_t entry = graph()->instructions(graph()->blocks()[graph()->entry()])[0].address;
  const bool is_parameter = variable.tag() == Tag::formal_parameter &&
                            variable.unit().scope_index().parent(variable) == function_;
  std::uint64_t next_bit = 0;
  for (Piece& piece : storage) {
    const std::uint64_t bit = std::exchange(next_bit, next_bit + piece.bit_size);
    const auto size = static_cast<unsigned>(
        std::min<std::uint64_t>(piece.bit_size != 0 ? piece.bit_size / 8 : *whole_size, 16));
    const std::optional place = place_of(piece, address_);
    if (!place || size == 0 || size > 8) continue;
    const auto claimed_at = [&](std::uint64_t address) -> std::optional<Place> {
      const dwarf::Moment moment{address, address == entry ? 0 : dwarf::Moment::last_view};
      const auto range = std::ranges::find_if(ranges, [&](auto& one) { return one.holds(moment); });
      if (range == ranges.end()) return std::nullopt;
      const std::optional claim = piece_starting_at(claims[range - ranges.begin()], bit);
      return claim ? place_of(*claim, address) : std::nullopt;
    };
    const auto is_claimed = [&](std::uint64_t at, Place there) { return claimed_at(at) == there; };
    // An assignment to an argument cannot be told from a write that gcc has overlooked.
    const bool holds = is_parameter && claimed_at(entry)
                           ? provenance()->holds_argument(address_, *place, size, is_claimed)
                           : provenance()->holds_on_all_paths(address_, *place, size, is_claimed);
    if (!holds) withdraw(piece, "in a place that may have been overwritten");
  }
}

}  // namespace dverg::variables
