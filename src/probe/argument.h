// One argument of a spec: [NAME=]EXPR[:TYPE][@user].
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probe/spec.h"
#include "variables/path.h"

namespace dverg::probe {

struct ArgumentType {
  enum class Kind : std::uint8_t {
    from_source,
    number,     // "s32", or "s" for the size that the source gives it
    bit_field,  // "b3@5/32"
    string,     // "string", "ustring"
    word,       // "symbol", "symstr", "char": the kernel's other ways to print a number
  };

  Kind kind = Kind::from_source;
  std::string name{};  // without the count
  unsigned bit_count = 0;
  unsigned first_bit = 0;
  unsigned count = 0;  // of an array's elements

  std::string text() const;
};

struct Argument {
  enum class Kind : std::uint8_t {
    path,
    result,      // a path that starts at $retval
    parameters,  // $params
    locals,      // $vars
    raw,         // in the kernel's own language
  };

  Kind kind = Kind::path;
  Word word{};  // all of it
  Word name{};  // empty unless stated
  Word expression{};
  variables::Path path{};
  ArgumentType type{};
  bool is_user_memory = false;

  bool is_list() const { return kind == Kind::parameters || kind == Kind::locals; }
};

// Throws `Error` that points at the mistake.
Argument parse_argument(const Spec& spec, const Word& word);
// All of the spec's. A marker without any has $params.
std::vector<Argument> parse_arguments(const Spec& spec);
bool reads_variables(std::span<const Argument> arguments);

// Throws it again, pointing into the spec.
[[noreturn]] void fail_at(const Spec& spec, const Argument& argument,
                          const variables::PathError& error);

// As the kernel and the assembler read one: decimal, octal after "0", or hexadecimal after "0x".
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
// Makes a C identifier of any text, such as a name from a binary.
std::string to_identifier(std::string_view text, std::size_t longest);
// The names of the fields that every record has.
bool is_reserved_name(std::string_view name);

}  // namespace dverg::probe
