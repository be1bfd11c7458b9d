#include "variables/location_expression.h"

#include "base/limits.h"
#include "dwarf/evaluator.h"

namespace dverg::variables {
namespace {

using dwarf::Op;

Term content_of(std::uint64_t number) { return Term::leaf(Term::Kind::register_, number); }

// The domain of one run. A branch on a register goes as `decisions` say, and a run that needs one
// more decision stops and tells its condition.
class Run {
 public:
  struct Value {
    enum class Type : std::uint8_t { generic, signed_, unsigned_, other };
    Term term;  // of a signed or unsigned type, extended to 64 bits
    Type type = Type::generic;
    unsigned size = 0;
  };
  using Type = Value::Type;
  using Machine = dwarf::Evaluator<Run>;

  Run(const dwarf::Unit& unit, const FrameTerms& frame, std::span<const char> decisions)
      : unit_(&unit), frame_(&frame), word_(unit.encoding().address_size), decisions_(decisions) {}

  Storage run(Cursor expression, const std::optional<Term>& initial) {
    Machine machine(*this, expression, operand_sizes(unit_->encoding()));
    if (initial) machine.push({*initial});
    if (!machine.run()) return {Piece::missing("in a location that dverg cannot follow")};
    if (pieces_.empty()) end_piece(machine, 0, 0);
    return std::move(pieces_);
  }
  const std::optional<Term>& undecided() const { return undecided_; }

  Value constant(std::uint64_t number) const {
    return {Term::constant(*dwarf::compute(Op::plus, number, 0, word_))};
  }
  Value register_value(std::uint64_t number) const {
    return {frame_->base_register ? frame_->base_register(number) : content_of(number)};
  }
  static Value load(const Value& address, std::uint64_t size) {
    return {Term::load(address.term, static_cast<unsigned>(size))};
  }
  Value compute(Op op, const Value& left, const Value& right) const {
    if (left.type == Type::other || right.type == Type::other)
      return {Term::unknown("computed in floating point"), Type::other};
    if (left.type == Type::generic) return {Term::compute(op, left.term, right.term, word_)};
    if (left.type == Type::unsigned_ && op == Op::abs) return left;
    const bool compares = op >= Op::eq && op <= Op::ne;
    const bool other_sign =
        left.type == Type::unsigned_ ? op == Op::div || compares : op == Op::mod;
    const Term operand = op == Op::shr || op == Op::shra
                             ? left.term.bits(0, 8 * left.size, op == Op::shra)
                             : left.term;
    const Term result = Term::compute(op, operand, right.term, 8,
                                      other_sign ? Term::Kind::other_sign : Term::Kind::operation);
    return compares ? Value{result} : as_type(result, left);
  }
  std::optional<bool> is_nonzero(const Value& value) {
    if (value.term.kind() == Term::Kind::constant) return value.term.number() != 0;
    if (taken_ < decisions_.size()) return decisions_[taken_++] != 0;
    undecided_ = value.term;
    return std::nullopt;
  }

  bool extend(const dwarf::Operation& operation, Machine& machine) {
    switch (operation.op) {
      case Op::addr:
      case Op::addrx: {
        const std::uint64_t address =
            operation.op == Op::addr ? operation.first : unit_->indexed_address(operation.first);
        // What linkers write for a variable that they discarded.
        is_discarded_ |= address <= 1 || address == constant(~std::uint64_t{0}).term.number();
        machine.push({Term::leaf(Term::Kind::module_address, address)});
        break;
      }
      case Op::constx:
        machine.push(constant(unit_->indexed_address(operation.first)));
        break;
      case Op::form_tls_address: {
        const Term offset = machine.pop().term;
        if (offset.kind() != Term::Kind::constant && offset.kind() != Term::Kind::module_address)
          return false;
        is_discarded_ = false;  // it was an offset
        machine.push({Term::leaf(Term::Kind::thread_local_, offset.number())});
        break;
      }
      case Op::fbreg:
        machine.push({ask(frame_->frame_base).plus(operation.first, word_)});
        break;
      case Op::call_frame_cfa:
        machine.push({ask(frame_->call_frame_address)});
        break;
      case Op::entry_value:
        machine.push(entry_value(operation.block));
        break;
      case Op::parameter_ref:
      case Op::variable_value:
        machine.push({Term()});
        break;
      case Op::regval_type:
        machine.push(as_type(register_value(operation.first).term, base_type(operation.second)));
        break;
      case Op::deref_type:
        machine.push(
            as_type(load(machine.pop(), operation.first).term, base_type(operation.second)));
        break;
      case Op::const_type: {
        Cursor bytes(unit_->region(), operation.block);
        const Term number = bytes.remaining() <= 8 ? Term::constant(bytes.number(bytes.remaining()))
                                                   : Term::unknown("too wide to compute with");
        machine.push(as_type(number, base_type(operation.first)));
        break;
      }
      case Op::convert:
      case Op::reinterpret: {
        const Value old = machine.pop();
        const Value type = base_type(operation.first);
        const bool changes_form =
            operation.op == Op::convert && (old.type == Type::other || type.type == Type::other);
        machine.push(
            as_type(changes_form ? Term::unknown("computed in floating point") : old.term, type));
        break;
      }
      default:
        return describe(operation, machine);
    }
    return true;
  }

 private:
  // The operations that say what kind of piece it is.
  bool describe(const dwarf::Operation& operation, Machine& machine) {
    switch (operation.op) {
      case Op::regx:
        piece_ = {Piece::Kind::register_, content_of(operation.first)};
        return true;
      case Op::stack_value:
        piece_ = {Piece::Kind::value, machine.pop().term};
        return true;
      case Op::implicit_value:
        piece_ = {.kind = Piece::Kind::bytes, .bytes = operation.block};
        return true;
      case Op::implicit_pointer:
        if (operation.first == 0) {  // gcc leaves the target out of split DWARF 4
          piece_ = Piece{};
          return true;
        }
        piece_ = {.kind = Piece::Kind::implicit_pointer,
                  .target = unit_->reference({Form::ref_addr, operation.first}),
                  .offset = static_cast<std::int64_t>(operation.second)};
        return true;
      case Op::uninitialized:
        // After the last piece, it speaks of them all.
        if (!piece_ && machine.empty()) pieces_.clear();
        piece_ = Piece::missing("not yet initialized");
        return true;
      case Op::piece:
      case Op::bit_piece:
        end_piece(machine, operation.first * (operation.op == Op::piece ? 8 : 1), operation.second);
        return operation.first != 0 && operation.first >> 56 == 0;
      default:
        return false;
    }
  }

  void end_piece(Machine& machine, std::uint64_t bit_size, std::uint64_t bit_offset) {
    if (!piece_)
      piece_ = machine.empty() ? Piece{} : Piece{Piece::Kind::memory, machine.pop().term};
    // What one piece leaves is no address for the next.
    while (!machine.empty()) machine.pop();
    if (std::exchange(is_discarded_, false)) piece_ = Piece{};
    const bool has_term = piece_->kind == Piece::Kind::memory || piece_->kind == Piece::Kind::value;
    if (has_term && !piece_->term.is_known()) piece_->kind = Piece::Kind::unavailable;
    piece_->bit_size = bit_size;
    piece_->bit_offset = bit_offset;
    pieces_.push_back(*std::exchange(piece_, std::nullopt));
  }

  static Term ask(const std::function<Term()>& source) {
    return source ? source() : Term::unknown("in no known frame");
  }

  Value entry_value(Bytes block) const {
    Cursor inner(unit_->region(), block);
    const dwarf::Operation only = read_operation(inner, operand_sizes(unit_->encoding()));
    if (!inner.at_end() || (only.op != Op::regx && only.op != Op::regval_type)) return {Term()};
    const Term term = Term::leaf(Term::Kind::entry_register, only.first);
    return only.op == Op::regx ? Value{term} : as_type(term, base_type(only.second));
  }

  // As a value without a term.
  Value base_type(std::uint64_t offset) const {
    if (offset == 0) return {};
    const auto [encoding, size] = unit_->entry_at(offset).values<At::encoding, At::byte_size>();
    // DW_ATE_boolean, signed, signed_char, unsigned, unsigned_char and UTF.
    const bool is_integer = encoding.number == 2 ||
                            (encoding.number >= 5 && encoding.number <= 8) || encoding.number == 16;
    const bool is_signed = encoding.number == 5 || encoding.number == 6;
    const Type integer = is_signed ? Type::signed_ : Type::unsigned_;
    return {Term(), is_integer ? integer : Type::other,
            static_cast<unsigned>(std::min<std::uint64_t>(size.number, 16))};
  }

  Value as_type(const Term& term, const Value& type) const {
    const unsigned size = type.type == Type::generic ? word_ : type.size;
    return {term.bits(0, 8 * size, type.type == Type::signed_), type.type, size};
  }

  const dwarf::Unit* unit_;
  const FrameTerms* frame_;
  unsigned word_;
  std::span<const char> decisions_;
  std::size_t taken_ = 0;
  bool is_discarded_ = false;
  std::optional<Term> undecided_;
  std::optional<Piece> piece_;
  Storage pieces_;
};

// Compilers branch to compute a minimum or a condition. Both ways are run, and their results
// joined.
Storage run_all_ways(const dwarf::Unit& unit, Cursor expression, const FrameTerms& frame,
                     const std::optional<Term>& initial, const std::string& decisions) {
  Run run(unit, frame, decisions);
  Storage result = run.run(expression, initial);
  if (!run.undecided() || decisions.size() == limits::location_branches) return result;
  if (!run.undecided()->is_known()) return {Piece{.term = *run.undecided()}};

  Storage taken = run_all_ways(unit, expression, frame, initial, decisions + '\1');
  const Storage other = run_all_ways(unit, expression, frame, initial, decisions + '\0');
  if (taken.size() != other.size()) return result;
  for (std::size_t i = 0; i < taken.size(); ++i) {
    Piece& piece = taken[i];
    const bool is_alike = piece.kind == other[i].kind && piece.bit_size == other[i].bit_size &&
                          piece.bit_offset == other[i].bit_offset;
    if (is_alike && piece.kind <= Piece::Kind::value && piece.term == other[i].term) continue;
    if (!is_alike || (piece.kind != Piece::Kind::value && piece.kind != Piece::Kind::memory))
      return result;
    piece.term = Term::choose(*run.undecided(), piece.term, other[i].term);
    if (!piece.term.is_known()) piece.kind = Piece::Kind::unavailable;
  }
  return taken;
}

}  // namespace

Storage evaluate_location(const dwarf::Unit& unit, Cursor expression, const FrameTerms& frame,
                          const std::optional<Term>& initial) {
  return run_all_ways(unit, expression, frame, initial, {});
}

Term evaluate_number(const dwarf::Unit& unit, Cursor expression, const FrameTerms& frame,
                     const std::optional<Term>& initial) {
  const Storage storage = evaluate_location(unit, expression, frame, initial);
  return storage.size() == 1 ? storage.front().term : Term();
}

}  // namespace dverg::variables
