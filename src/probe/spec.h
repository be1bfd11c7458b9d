// A spec says where to probe and what to read there: [[GROUP:]EVENT=]POINT [ARGUMENT...].
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"

namespace dverg::probe {

// A part of a spec.
struct Word {
  std::string text{};
  std::size_t position = 0;  // of its first byte in the spec
};

// At most one of `line`, `offset`, `pattern` and `is_return` is set.
struct Point {
  Word function{};  // a name or glob; empty for a line of a file, and for a marker
  Word file{};      // the end of a path, or a glob; may be empty
  // Counts from the function's declaration, or without a function from the start of the file.
  std::optional<std::uint32_t> line{};
  std::optional<std::uint64_t> offset{};
  Word pattern{};  // a glob over a line of source, whose blanks are ignored
  bool is_return = false;
  Word provider{};  // of an SDT marker, without "sdt_"; may be empty
  Word marker{};
};

struct Spec {
  std::string text{};
  std::string group{};  // these two are empty unless stated, and are C identifiers
  std::string event{};
  Point point{};
  std::vector<Word> arguments{};  // as typed: [NAME=]EXPR[:TYPE]

  // Throws `Error` with the cause, the spec, and a mark under `size` bytes from `position`.
  [[noreturn]] void fail(std::size_t position, std::size_t size, std::string_view cause,
                         ErrorCode code = ErrorCode::invalid_argument) const;
  [[noreturn]] void fail(const Word& word, std::string_view cause,
                         ErrorCode code = ErrorCode::invalid_argument) const {
    fail(word.position, word.text.size(), cause, code);
  }
};

// Throws `Error` that points at the mistake.
Spec parse_spec(std::string_view text);

// FUNCTION[@FILE] or FILE, then perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT.
struct LineSpec {
  Spec spec{};  // its point's `line` is the first
  std::uint32_t last = 0xffff'ffff;
};
LineSpec parse_line_spec(std::string_view text);

}  // namespace dverg::probe
