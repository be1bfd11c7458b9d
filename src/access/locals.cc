#include "access/locals.h"

#include <algorithm>

#include "access/limits.h"
#include "dwarf/call_site.h"
#include "dwarf/declarations.h"

namespace dverg::access {
namespace {

using dwarf::Entry;
using dwarf::Op;
using dwarf::Operation;

bool is_small(std::int64_t offset) { return offset > -(1 << 30) && offset < 1 << 30; }

// What the pointer at the start of that part of an object points to.
ShapeId pointee_at(Shapes& shapes, ShapeId shape, std::int64_t offset) {
  if (shapes.kind(shape) == Shape::Kind::pointer) return offset == 0 ? shapes.pointee(shape) : 0;
  ShapeId found = 0;
  for (const ShapeId inner : shapes.starting_at(shape, offset)) {
    if (!shapes[inner].is_scalar()) continue;
    if (shapes.pointee(inner) == 0 || (found != 0 && found != shapes.pointee(inner))) return 0;
    found = shapes.pointee(inner);
  }
  return found;
}

std::uint64_t declared_line(const Entry& variable) {
  const std::optional line = dwarf::inherited(variable, At::decl_line);
  return line ? line->value.number : 0;
}

}  // namespace

struct Locals::Variable {
  const Entry& entry;
  ShapeId shape;
  bool has_one_place;
  const Scope& scope;
  std::size_t first_object;  // its own follow from there in `frame_`
};

Locals::Locals(const Entry* function, const code::FlowGraph& graph, const Abi& abi, Shapes& shapes)
    : graph_(&graph), abi_(&abi), shapes_(&shapes), rows_(graph.instructions().size()) {
  if (function == nullptr) return;
  read_frame_base(*function);
  read_scopes(*function);
  std::ranges::sort(inlined_calls_, {}, &InlinedCall::owner_and_first);
  std::ranges::sort(mentioned_);
  mentioned_.erase(std::ranges::unique(mentioned_).begin(), mentioned_.end());
}

void Locals::read_frame_base(const Entry& function) {
  Cursor expression(function.unit().region(), function.value(At::frame_base).bytes());
  if (expression.at_end()) return;
  const Operation first = dwarf::read_operation(expression, {});
  if (first.op == Op::regx && first.first < register_count && expression.at_end()) {
    frame_base_.emplace(first.first, 0);
  } else if (first.op == Op::call_frame_cfa) {
    // Where it pushes arguments, clang adds a constant.
    const Operation distance =
        expression.at_end() ? Operation{} : dwarf::read_operation(expression, {});
    if (is_small(static_cast<std::int64_t>(distance.first)))
      frame_base_.emplace(code::no_register, distance.first);
  }
}

Locals::Stretch Locals::stretch_of(std::uint64_t begin, std::uint64_t end) const {
  const std::span instructions = graph_->instructions();
  const auto index = [&](std::uint64_t address) {
    return static_cast<std::uint32_t>(
        std::ranges::lower_bound(instructions, address, {}, &code::Instruction::address) -
        instructions.begin());
  };
  return {index(begin), index(end)};
}

Locals::Scope Locals::read_scope(const Entry& entry, const Scope& outer) {
  if (entry.tag() == Tag::GNU_formal_parameter_pack) return outer;
  Scope scope{{}, outer.owner};
  ranges_.clear();
  dwarf::append_code_ranges(entry, ranges_);
  for (const dwarf::Range range : ranges_) {
    const Stretch stretch = stretch_of(range.begin, range.end);
    if (stretch.first < stretch.end) scope.code.push_back(stretch);
  }
  if (entry.tag() != Tag::inlined_subroutine) return scope;
  scope.owner = ++inlined_copies_;
  if (const std::uint64_t line = entry.value(At::call_line).number; line != 0) {
    for (const Stretch part : scope.code)
      inlined_calls_.push_back({{outer.owner, part.first}, part.end, line});
  }
  return scope;
}

bool Locals::is_unborn(const FrameObject& object, std::uint32_t instruction) const {
  const auto after = std::ranges::upper_bound(inlined_calls_, std::pair(object.owner, instruction),
                                              {}, &InlinedCall::owner_and_first);
  if (after == inlined_calls_.begin()) return false;
  const InlinedCall& call = after[-1];
  return call.owner_and_first.first == object.owner && instruction < call.end &&
         call.line < object.line;
}

void Locals::read_scopes(const Entry& function) {
  // By depth.
  std::vector<Scope> scopes(1);
  scopes.front().code.push_back({0, static_cast<std::uint32_t>(rows_.size())});
  for (dwarf::Walker walker(function); walker.next();) {
    const Entry entry = walker.entry();
    const unsigned depth = walker.depth();
    switch (entry.tag()) {
      case Tag::variable:
      case Tag::formal_parameter:
        read_variable(entry, scopes[depth - 1], depth == 1 && entry.tag() != Tag::variable);
        break;
      case Tag::call_site:
      case Tag::GNU_call_site:
        read_call(entry);
        break;
      case Tag::lexical_block:
      case Tag::inlined_subroutine:
      case Tag::try_block:
      case Tag::catch_block:
      case Tag::GNU_formal_parameter_pack:
        if (!entry.has_children()) break;
        scopes.resize(std::max<std::size_t>(scopes.size(), depth + 1));
        scopes[depth] = read_scope(entry, scopes[depth - 1]);
        continue;
      default:
        break;
    }
    walker.skip_children();
  }
}

void Locals::read_call(const Entry& call) {
  if (const std::optional site = dwarf::read_call_site(call))
    callees_.try_emplace(site->return_address, site->callee);
}

const Entry* Locals::callee(const code::Instruction& call) const {
  const auto found = callees_.find(call.end());
  return found != callees_.end() ? &found->second : nullptr;
}

void Locals::read_variable(const Entry& entry, const Scope& scope, bool is_given) {
  const ShapeId shape = shapes_->of(entry);
  if (shape == 0) return;
  const ShapeId target = shapes_->pointee(shape);
  if (!is_given && shapes_->kind(target) == Shape::Kind::record) mentioned_.push_back(target);
  const dwarf::Value location = entry.value(At::location);
  const bool has_one_place = dwarf::value_class(location.form) == dwarf::ValueClass::block;
  const Shape::Kind kind = shapes_->kind(shape);
  if (!location ||
      (!has_one_place && (kind == Shape::Kind::integer || kind == Shape::Kind::floating)))
    return;

  const Variable variable{entry, shape, has_one_place, scope, frame_.size()};
  const dwarf::OperandSizes sizes = operand_sizes(entry.unit().encoding());
  absl::InlinedVector<Operation, 8> operations;
  for (dwarf::LocationRange range : dwarf::read_locations(entry)) {
    if (range.begin.address == range.end.address) continue;
    const Stretches own = range.is_unbounded()
                              ? scope.code
                              : Stretches{stretch_of(range.begin.address, range.end.address)};
    const auto take = [&](std::int64_t start, bool is_whole) {
      for (const Stretch stretch : own) read_piece(variable, operations, start, is_whole, stretch);
      operations.clear();
    };
    operations.clear();
    std::uint64_t start = 0;
    while (!range.expression.at_end() && is_small(static_cast<std::int64_t>(start))) {
      const Operation operation = read_operation(range.expression, sizes);
      if (operation.op == Op::bit_piece) break;
      if (operation.op != Op::piece) {
        operations.push_back(operation);
        continue;
      }
      if (operation.first != 8) operations.clear();
      take(static_cast<std::int64_t>(start), false);
      start += operation.first;
    }
    if (start == 0 && range.expression.at_end()) take(0, true);
  }
}

// Only a register plus a constant tells what the register is.
void Locals::read_piece(const Variable& variable, std::span<const Operation> operations,
                        std::int64_t start, bool is_whole, Stretch stretch) {
  if (operations.empty() || stretch.first >= stretch.end) return;
  const Operation& first = operations.front();
  if (first.op == Op::regx && operations.size() == 1) {
    claim(first.first, {pointee_at(*shapes_, variable.shape, start), 0}, stretch);
    return;
  }
  const bool is_value = operations.size() == 2 && operations[1].op == Op::stack_value;
  if (operations.size() != 1 && !is_value) return;
  std::uint64_t base = first.first;
  auto offset = static_cast<std::int64_t>(first.op == Op::bregx ? first.second : first.first);
  if (!is_small(offset)) return;
  if (first.op == Op::fbreg && frame_base_) {
    base = frame_base_->first;
    offset += frame_base_->second;
  } else if (first.op != Op::bregx || base >= register_count) {
    return;
  }

  FrameObject object{stretch.first, stretch.end, static_cast<std::int32_t>(offset),
                     static_cast<code::Register>(base)};
  if (is_value) {
    object.kind = FrameObject::Kind::temporary;
    object.shape = pointee_at(*shapes_, variable.shape, start);
  } else if (is_whole &&
             (variable.has_one_place || shapes_->kind(variable.shape) != Shape::Kind::pointer)) {
    object.shape = variable.shape;
    object.name = dwarf::bare_name(variable.entry);
    object.owner = variable.scope.owner;
    if (variable.entry.tag() == Tag::variable) object.line = declared_line(variable.entry);
  } else {
    object.kind = FrameObject::Kind::spill;
    object.shape = pointee_at(*shapes_, variable.shape, start);
  }
  if (object.shape == 0) return;
  if (base == code::no_register || (abi_->frame_bases & code::only(object.base)) != 0)
    place(variable, object);
  // A compiler may also say that a variable equals some field that a register leads to.
  const bool is_object =
      is_value || (object.kind == FrameObject::Kind::variable && variable.has_one_place);
  if (first.op == Op::bregx && is_object) claim(base, {object.shape, -object.offset}, stretch);
}

void Locals::place(const Variable& variable, FrameObject object) {
  using Kind = FrameObject::Kind;
  const auto add = [&](Kind kind, std::uint32_t first, std::uint32_t end) {
    if (first >= end || frame_.size() == limits::frame_objects) return;
    FrameObject& added = frame_.emplace_back(object);
    added.kind = kind;
    added.first = first;
    added.end = end;
  };
  const bool is_first = frame_.size() == variable.first_object;
  object.anchor = object.end - 1;  // the first may be padding
  add(object.kind, object.first, object.end);

  // A pointer's location often outlasts its scope, and the object too.
  if (object.kind == Kind::temporary && shapes_->kind(object.shape) == Shape::Kind::record) {
    for (const Stretch part : variable.scope.code)
      add(Kind::in_use, std::max(part.first, object.first), std::min(part.end, object.end));
  }
  // Clang drops a variable's location while some of it is in registers. Small ones do move.
  constexpr std::int64_t two_registers = 16;
  if (object.kind == Kind::variable && !variable.has_one_place && is_first &&
      (*shapes_)[object.shape].size > two_registers) {
    anchors_.insert(object.anchor);
    for (const Stretch part : variable.scope.code) add(Kind::home, part.first, part.end);
  }
}

void Locals::claim(std::uint64_t number, Claim claim, Stretch stretch) {
  if (claim.shape == 0 || number >= register_count || number == abi_->convention->stack_pointer)
    return;
  std::optional<std::uint16_t> before;
  std::uint16_t after = 0;
  for (Row& row : std::span(rows_).subspan(stretch.first, stretch.end - stretch.first)) {
    if (row[number] != before) after = with(*(before = row[number]), claim);
    row[number] = after;
  }
}

std::uint16_t Locals::with(std::uint16_t statement, Claim claim) {
  const auto [known, is_new] =
      extended_.try_emplace({statement, claim.shape, claim.offset}, statement);
  if (!is_new || statements_.size() > UINT16_MAX) return known->second;
  // Other objects are often read through pointers to scalars.
  const auto makes_redundant = [&](Claim outer, Claim inner) {
    const std::int64_t start = outer.offset - inner.offset;
    if (shapes_->embeds(outer.shape, start, inner.shape)) return true;
    const Shape& holder = (*shapes_)[outer.shape];
    const Shape& held = (*shapes_)[inner.shape];
    if (outer.shape == inner.shape)
      return holder.is_scalar() && start % std::max<std::int64_t>(holder.size, 1) == 0;
    return held.is_scalar() &&
           (holder.is_scalar() ? held.is_byte : start >= 0 && start < holder.size);
  };
  Statement claims = statements_[statement];
  if (std::ranges::any_of(claims, [&](Claim other) { return makes_redundant(other, claim); }))
    return statement;
  claims.erase(
      std::ranges::remove_if(claims, [&](Claim other) { return makes_redundant(claim, other); })
          .begin(),
      claims.end());
  if (claims.size() == limits::types_in_a_register) return statement;
  claims.push_back(claim);
  if (claims.size() == 1 && statement != 0) {
    const std::uint16_t alone = with(0, claim);
    return extended_[{statement, claim.shape, claim.offset}] = alone;
  }
  statements_.push_back(std::move(claims));
  return known->second = static_cast<std::uint16_t>(statements_.size() - 1);
}

}  // namespace dverg::access
