// From a term to the kernel's fetch language. That has one source (a register, a constant or a
// symbol), then loads at constant offsets, and last a choice of bits. It cannot add, multiply or
// join, so most computed values are refused.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "probe/target.h"
#include "variables/term.h"

namespace dverg::probe {

// What the kernel allows.
namespace kernel_limits {
inline constexpr std::size_t arguments = 128;
inline constexpr std::size_t argument_text = 63;  // after the name, with the type
inline constexpr std::size_t argument_name = 32;
inline constexpr std::size_t event_name = 63;  // and group name
inline constexpr std::size_t loads = 12;
inline constexpr std::size_t array_length = 64;
inline constexpr std::size_t record_bytes = 3072;  // without the text of strings
inline constexpr std::size_t line = 4093;
}  // namespace kernel_limits

struct Fetch {
  std::string source;  // "+8(%di)"
  std::string type;    // "s32", "string", "b3@5/8", "x8[16]"

  std::string text() const { return source + ':' + type; }
  // What the record's field is. The sites of one event must agree on it.
  std::string field_type() const;
  std::size_t field_bytes() const;
  // Throws `Refusal` if it is too long or too deep for the kernel.
  void check_limits() const;
};

// As `split_sum`, but a sum of fewer than 64 bits stays whole: it wraps, and the kernel's does not.
std::pair<variables::Term, std::int64_t> split_address(const variables::Term& address);

// "+8(%di)". Throws `Refusal` if the offset is too large.
std::string load_from(std::int64_t offset, std::string_view base);

// How the kernel prints a number. Each is the first letter of its types.
enum class Notation : char { signed_ = 's', unsigned_ = 'u', hex = 'x' };

// It borrows the target. The methods throw `Refusal`.
class FetchWriter {
 public:
  FetchWriter(const Target& target, const Site& site)
      : target_(&target), address_(site.address), is_return_(site.is_return) {}

  // The low `bit_count` bits of the term, from 1 to 64. The type may be narrower, where that gives
  // the same number.
  Fetch number(const variables::Term& term, unsigned bit_count, Notation notation) const;
  // The source that reads memory at the address, for a type such as "string" or "u8[4]".
  std::string memory(const variables::Term& address) const;
  // The source that gives all 64 bits of the term.
  std::string word(const variables::Term& term) const;

 private:
  std::string global(std::uint64_t address) const;
  [[noreturn]] void refuse(const variables::Term& term) const;

  const Target* target_;
  std::uint64_t address_;
  bool is_return_;
};

}  // namespace dverg::probe
