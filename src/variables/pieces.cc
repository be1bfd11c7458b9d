#include "variables/pieces.h"

#include <algorithm>

namespace dverg::variables {
namespace {

using dwarf::Op;

// Memory and constants are counted from their first byte, and numbers from their low bit.
Piece part_of(Piece piece, std::uint64_t piece_size, BitSpan part, std::endian order) {
  const bool is_number = piece.kind == Piece::Kind::register_ || piece.kind == Piece::Kind::value;
  if (piece.kind == Piece::Kind::implicit_pointer && part.size != piece_size) piece = {};
  piece.bit_offset +=
      is_number && order == std::endian::big ? piece_size - part.offset - part.size : part.offset;
  piece.bit_size = part.size;
  if (piece.kind == Piece::Kind::memory) {
    piece.term = piece.term.plus(piece.bit_offset / 8);
    piece.bit_offset %= 8;
  } else if (piece.kind == Piece::Kind::bytes) {
    piece.bytes = piece.bytes.subspan(std::min(piece.bit_offset / 8, piece.bytes.size()));
    piece.bit_offset %= 8;
  }
  return piece;
}

Term load(const Piece& piece, unsigned size, std::endian order) {
  if (piece.kind == Piece::Kind::memory) return Term::load(piece.term, size);
  if (size > piece.bytes.size()) return {};
  std::uint64_t number = 0;
  for (unsigned i = 0; i < size; ++i)
    number = number << 8 | piece.bytes[order == std::endian::big ? i : size - 1 - i];
  return Term::constant(number);
}

// Of a piece that `slice` gave.
Term read(const Piece& piece, bool with_sign, std::endian order) {
  if (piece.kind == Piece::Kind::unavailable) return piece.term;
  if (piece.kind == Piece::Kind::implicit_pointer)
    return Term::unknown("a pointer that was optimized out");
  if (piece.bit_offset >= 64) return Term::unknown("in the upper half of a wide value");
  const auto first = static_cast<unsigned>(piece.bit_offset);
  const auto count = static_cast<unsigned>(piece.bit_size);
  if (piece.kind == Piece::Kind::register_ || piece.kind == Piece::Kind::value)
    return piece.term.bits(first, count, with_sign);

  const unsigned size = (first + count + 7) / 8;
  if (size > 8) {  // a packed bit-field
    const Storage halves{part_of(piece, count, {0, 32}, order),
                         part_of(piece, count, {32, count - 32}, order)};
    return join(halves, count, with_sign, order);
  }
  Term whole = load(piece, size, order);
  if (count == 8 * size && !with_sign) return whole;
  return whole.bits(order == std::endian::big ? (8 * size) - first - count : first, count,
                    with_sign);
}

}  // namespace

bool is_plain_memory(const Storage& storage) {
  return storage.size() == 1 && storage[0].kind == Piece::Kind::memory && storage[0].bit_size == 0;
}

Storage slice(const Storage& whole, std::uint64_t whole_size, BitSpan part, std::endian order) {
  if (whole.size() == 1 && whole[0].kind == Piece::Kind::unavailable)
    return {Piece{.term = whole[0].term}};
  Storage result;
  std::uint64_t begin = 0;
  std::uint64_t taken = 0;
  for (const Piece& piece : whole) {
    const std::uint64_t size = piece.bit_size != 0 ? piece.bit_size : whole_size;
    const std::uint64_t from = std::max(begin, part.offset);
    const std::uint64_t to = std::min(begin + size, part.offset + part.size);
    if (from < to) {
      result.push_back(part_of(piece, size, {from - begin, to - from}, order));
      taken += to - from;
    }
    begin += size;
  }
  if (taken < part.size || result.empty()) result.push_back({.bit_size = part.size - taken});
  return result;
}

Term join(const Storage& storage, std::uint64_t size, bool with_sign, std::endian order) {
  if (storage.front().kind == Piece::Kind::unavailable) return storage.front().term;
  if (size == 0 || size > 64) return Term::unknown("not a number of up to 8 bytes");
  const Storage pieces = slice(storage, size, {0, size}, order);
  if (pieces.size() == 1) return read(pieces.front(), with_sign, order);

  std::optional<Term> joined;
  std::uint64_t begin = 0;
  for (const Piece& piece : pieces) {
    const std::uint64_t shift = order == std::endian::big ? size - begin - piece.bit_size : begin;
    Term part = read(piece, false, order);
    if (shift != 0) part = Term::compute(Op::shl, part, Term::constant(shift));
    joined = joined ? Term::compute(Op::or_, *joined, part) : part;
    begin += piece.bit_size;
  }
  return joined->bits(0, static_cast<unsigned>(size), with_sign);
}

}  // namespace dverg::variables
