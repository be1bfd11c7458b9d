#include "variables/storage_text.h"

#include <elf.h>

#include "arch/calling_convention.h"
#include "base/format.h"
#include "dwarf/declarations.h"
#include "dwarf/expression_text.h"

namespace dverg::variables {
namespace {

using dwarf::Op;

std::string_view symbol_of(Op op) {
  static constexpr std::pair<Op, std::string_view> symbols[] = {
      {Op::plus, "+"},  {Op::minus, "-"}, {Op::mul, "*"},  {Op::div, "/"},  {Op::mod, "%"},
      {Op::and_, "&"},  {Op::or_, "|"},   {Op::xor_, "^"}, {Op::shl, "<<"}, {Op::shr, ">>>"},
      {Op::shra, ">>"}, {Op::eq, "=="},   {Op::ne, "!="},  {Op::lt, "<"},   {Op::le, "<="},
      {Op::gt, ">"},    {Op::ge, ">="}};
  for (const auto& [known, symbol] : symbols) {
    if (known == op) return symbol;
  }
  return " op ";
}

class Speller {
 public:
  explicit Speller(std::uint16_t elf_machine) : machine_(elf_machine) {}

  std::string piece(const Piece& piece, std::uint64_t bit_size) const {
    std::string text = place(piece);
    if (piece.kind == Piece::Kind::unavailable) return text;
    if (bit_size != 0 && (bit_size % 8 != 0 || piece.bit_offset != 0))
      return format("{} bits {}..{}", text, piece.bit_offset, piece.bit_offset + bit_size - 1);
    return piece.bit_offset != 0 ? format("{} from bit {}", text, piece.bit_offset) : text;
  }

 private:
  std::string place(const Piece& piece) const {
    switch (piece.kind) {
      case Piece::Kind::memory:
        return format("[{}]", term(piece.term));
      case Piece::Kind::value:
        return "= " + term(piece.term);
      case Piece::Kind::bytes:
        return "= bytes " +
               to_hex(piece.bit_size == 0 || piece.bit_size / 8 >= piece.bytes.size()
                          ? piece.bytes
                          : piece.bytes.first((piece.bit_offset + piece.bit_size + 7) / 8));
      case Piece::Kind::implicit_pointer: {
        const std::string_view name = piece.target ? dwarf::bare_name(*piece.target) : "";
        return format("= &{}{}", name.empty() ? "(unnamed)" : name,
                      piece.offset != 0 ? format("{:+}", piece.offset) : "");
      }
      default:
        return term(piece.term);
    }
  }

  std::string term(const Term& term) const {
    switch (term.kind()) {
      case Term::Kind::unknown:
        return format("<{}>", term.reason());
      case Term::Kind::constant:
        return format("{}", static_cast<std::int64_t>(term.number()));
      case Term::Kind::register_:
        return register_name(term.number());
      case Term::Kind::entry_register:
        return register_name(term.number()) + "@entry";
      case Term::Kind::module_address:
        return format("{:#x}", term.number());
      case Term::Kind::thread_local_:
        return format("tls+{}", term.number());
      case Term::Kind::load:
        return format("[{}]{}", this->term(term.left()),
                      term.size() != 8 ? format(":u{}", 8 * term.size()) : "");
      case Term::Kind::choice:
        return format("{} ? {} : {}", operand(term.left()), operand(term.right()),
                      operand(term.otherwise()));
      default:
        return operation(term);
    }
  }

  std::string operation(const Term& term) const {
    if (term.op() == Op::plus && term.right().kind() == Term::Kind::constant) {
      const std::uint64_t offset = term.right().bits(0, 8 * term.size(), true).number();
      return format("{}{:+}", operand(term.left()), static_cast<std::int64_t>(offset));
    }
    const std::string_view sign = term.kind() == Term::Kind::operation ? ""
                                  : term.op() == Op::mod               ? "s "
                                                                       : "u ";
    return format("{}{}{}{}", operand(term.left()), symbol_of(term.op()), sign,
                  operand(term.right()));
  }

  std::string operand(const Term& part) const {
    return part.kind() > Term::Kind::load ? format("({})", term(part)) : term(part);
  }

  std::string register_name(std::uint64_t number) const {
    if (machine_ == EM_X86_64 && number - 17 < 16) return format("xmm{}", number - 17);
    if (machine_ == EM_X86_64 && number - 33 < 8) return format("st{}", number - 33);
    if (machine_ == EM_AARCH64 && number - 64 < 32) return format("v{}", number - 64);
    const arch::CallingConvention* convention = arch::find_convention(machine_);
    return dwarf::spell_register(number, convention != nullptr
                                             ? convention->register_names
                                             : std::span<const std::string_view>());
  }

  std::uint16_t machine_;
};

}  // namespace

std::string spell(const Storage& storage, unsigned bit_size, std::uint16_t elf_machine) {
  const Speller speller(elf_machine);
  if (storage.size() == 1)
    return speller.piece(storage[0], bit_size != 0 ? bit_size : storage[0].bit_size);
  std::string text;
  for (const Piece& piece : storage) {
    const bool is_bytes = piece.bit_size % 8 == 0;
    const std::uint64_t count = is_bytes ? piece.bit_size / 8 : piece.bit_size;
    text += format("{}{} {}{}: {}", text.empty() ? "{" : ", ", count, is_bytes ? "byte" : "bit",
                   count == 1 ? "" : "s", speller.piece(piece, piece.bit_size));
  }
  return text + "}";
}

}  // namespace dverg::variables
