// A number as a formula over what a stopped thread has: registers, memory, the module's place. A
// probe turns it into the kernel's fetch language or records its inputs; a core file computes it at
// once.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "dwarf/operation.h"

namespace dverg::variables {

// Immutable, and cheap to copy. Sums with constants are folded as it is built, so an address that
// the kernel can fetch is always `source` or `source + constant`, and so are the addresses within
// it.
class Term {
 public:
  enum class Kind : std::uint8_t {
    unknown,
    constant,
    register_,       // `number` is DWARF's
    entry_register,  // as it was when the enclosing function was entered
    module_address,  // `number`, plus the module's load bias
    // NOLINTNEXTLINE(readability-identifier-naming): without the mark, it is a keyword
    thread_local_,  // the address of offset `number` in this thread's block for the module
    load,           // `size` bytes at `left`, extended with zeros
    operation,      // `left op right` on `size` bytes, as DWARF defines it
    other_sign,     // the same, but mod is signed, and div and comparisons are unsigned
    choice,         // `right` if `left` is not 0, or else `otherwise`
  };

  Term() : Term(unknown("optimized out")) {}
  // The reason reads well between angle brackets: "optimized out".
  static Term unknown(std::string reason);
  static Term constant(std::uint64_t number) { return leaf(Kind::constant, number); }
  static Term leaf(Kind kind, std::uint64_t number);
  // Each of these is unknown if a part is.
  static Term load(const Term& address, unsigned size);
  static Term compute(dwarf::Op op, const Term& left, const Term& right, unsigned size = 8,
                      Kind kind = Kind::operation);
  static Term choose(const Term& condition, const Term& then, const Term& otherwise);
  Term plus(std::uint64_t offset, unsigned size = 8) const {
    return compute(dwarf::Op::plus, *this, constant(offset), size);
  }
  // `count` of its bits, from bit `first` upwards, extended to 64.
  Term bits(unsigned first, unsigned count, bool with_sign) const;

  Kind kind() const;
  bool is_known() const { return kind() != Kind::unknown; }
  std::string_view reason() const;
  std::uint64_t number() const;
  unsigned size() const;
  dwarf::Op op() const;
  const Term& left() const;
  const Term& right() const;
  const Term& otherwise() const;

  // By formula.
  bool operator==(const Term& other) const;

 private:
  struct Node;
  explicit Term(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  static Term make(Node node);

  std::shared_ptr<const Node> node_;
};

// The step of a term of the kind `operation` or `other_sign`. Empty for a division by zero.
std::optional<std::uint64_t> apply(Term::Kind kind, dwarf::Op op, std::uint64_t left,
                                   std::uint64_t right, unsigned size);

// Into a term and the constant that is added to it, which may be 0.
std::pair<Term, std::int64_t> split_sum(const Term& term);

// What a term's leaves stand for, at one instant.
class TermInputs {
 public:
  virtual ~TermInputs() = default;
  // Of a register, entry register, module address or thread-local address.
  virtual std::optional<std::uint64_t> leaf(const Term& term) const = 0;
  virtual std::optional<std::uint64_t> load(const Term& term, std::uint64_t address) const = 0;
};

// Empty if it is unknown, lacks an input or divides by zero.
std::optional<std::uint64_t> evaluate(const Term& term, const TermInputs& inputs);

}  // namespace dverg::variables
