// The records of BTF. Each is a run of 32-bit words: a name, the kind with a count and a flag, a
// size or a type, then what the kind adds, then `count` items.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace dverg::btf {

using Word = std::uint32_t;
using Id = std::uint32_t;  // 0 is void

inline constexpr std::uint16_t magic = 0xeb9f;
inline constexpr std::uint8_t version = 1;
inline constexpr Word header_size = 24;

// The kernel's limits.
inline constexpr Id last_id = 0xf'ffff;
inline constexpr Word most_string_bytes = 0x100'0000;
inline constexpr Word most_items = 0xffff;
inline constexpr std::size_t longest_name = 511;
inline constexpr unsigned longest_chain = 32;

// In a struct with the flag, a member's width stands above this many bits of offset.
inline constexpr unsigned offset_bits = 24;

inline constexpr Word int_signed = 1;
inline constexpr Word int_char = 2;
inline constexpr Word int_bool = 4;

enum class Code : std::uint8_t {
  void_,
  int_,
  ptr,
  array,
  struct_,
  union_,
  enum_,
  fwd,
  typedef_,
  volatile_,
  const_,
  restrict_,
  func,
  func_proto,
  var,
  datasec,
  float_,
  decl_tag,
  type_tag,
  enum64,
};

struct Form {
  std::string_view word;
  bool has_target = false;
  std::uint8_t extra_words = 0;
  std::uint8_t item_words = 0;
  bool items_have_names = false;  // in their first word
  std::int8_t item_type = -1;     // which of their words is a type
};

inline constexpr std::array<Form, 20> forms{{
    {"void"},
    {"integer", false, 1},
    {"pointer", true},
    {"array", false, 3},
    {"struct", false, 0, 3, true, 1},
    {"union", false, 0, 3, true, 1},
    {"enum", false, 0, 2, true},
    {"forward"},
    {"typedef", true},
    {"volatile", true},
    {"const", true},
    {"restrict", true},
    {"function", true},
    {"prototype", true, 0, 2, true, 1},
    {"variable", true, 1},
    {"section", false, 0, 3, false, 0},
    {"float"},
    {"declaration tag", true, 1},
    {"type tag", true},
    {"enum", false, 0, 3, true},
}};

constexpr bool is_composite(Code code) { return code == Code::struct_ || code == Code::union_; }
constexpr bool is_enum(Code code) { return code == Code::enum_ || code == Code::enum64; }
constexpr bool is_modifier(Code code) {
  return (code >= Code::typedef_ && code <= Code::restrict_) || code == Code::type_tag;
}
// These are not types, so no type may refer to them.
constexpr bool is_declaration(Code code) {
  return code == Code::func || code == Code::var || code == Code::datasec || code == Code::decl_tag;
}

constexpr Word info_word(Code code, Word count, bool flag) {
  return (flag ? Word{1} << 31 : 0) | static_cast<Word>(code) << 24 | count;
}

// A view of a record in this machine's byte order. `W` is `Word` or `const Word`.
template <typename W>
struct RecordView {
  struct Place {
    Word offset;  // in bits
    Word width;   // of a bit-field
  };

  W* words;

  Word name() const { return words[0]; }
  Code code() const { return static_cast<Code>(words[1] >> 24 & 0x7f); }
  // Of a function, its linkage.
  Word count() const { return words[1] & 0xff'ffff; }
  bool flag() const { return words[1] >> 31 != 0; }
  Word size() const { return words[2]; }
  // Of an array, its element.
  Id target() const { return words[code() == Code::array ? 3 : 2]; }
  // An integer's encoding, a variable's linkage, or a declaration tag's index.
  Word extra() const { return words[3]; }
  Id index_type() const { return words[4]; }
  Word length() const { return words[5]; }

  Word int_encoding() const { return extra() >> 24; }
  Word int_offset() const { return extra() >> 16 & 0xff; }
  Word int_bits() const { return extra() & 0xff; }

  const Form& form() const { return forms[static_cast<std::size_t>(code())]; }
  std::span<W> all() const {
    return {words, 3 + form().extra_words + (std::size_t{count()} * form().item_words)};
  }
  W* item(Word index) const { return words + 3 + (std::size_t{index} * form().item_words); }
  Place place(Word member) const {
    const Word word = item(member)[2];
    return flag() ? Place{word & ((1U << offset_bits) - 1), word >> offset_bits} : Place{word, 0};
  }

  // Of a definition or a forward: `struct_`, `union_` or `enum_`. Otherwise `void_`.
  Code tag() const {
    if (code() == Code::fwd) return flag() ? Code::union_ : Code::struct_;
    if (is_enum(code())) return Code::enum_;
    return is_composite(code()) ? code() : Code::void_;
  }

  template <typename Visit>
  void for_each_type(const Visit& visit) const {
    const Form& shape = form();
    if (shape.has_target) visit(words[2]);
    if (code() == Code::array) {
      visit(words[3]);
      visit(words[4]);
    }
    if (shape.item_type < 0) return;
    W* word = words + 3 + shape.item_type;
    for (Word left = count(); left != 0; --left, word += shape.item_words) visit(*word);
  }
  template <typename Visit>
  void for_each_name(const Visit& visit) const {
    visit(words[0]);
    const Form& shape = form();
    if (!shape.items_have_names) return;
    W* word = words + 3;
    for (Word left = count(); left != 0; --left, word += shape.item_words) visit(*word);
  }
};

using Record = RecordView<const Word>;
using MutableRecord = RecordView<Word>;

inline constexpr std::array<Word, 3> void_record{};

}  // namespace dverg::btf
