#include "variables/value_text.h"

#include <absl/numeric/int128.h>

#include <charconv>
#include <cmath>
#include <string>

#include "base/characters.h"
#include "base/json.h"

namespace dverg::variables {
namespace {

using Kind = Value::Kind;

void write_wide(Text& text, absl::uint128 number) {
  if (number >= 10) write_wide(text, number / 10);
  text.add(static_cast<char>('0' + absl::Uint128Low64(number % 10)));
}

void write_integer(Text& text, const Value& value) {
  const bool is_negative = value.is_signed && value.high >> 63 != 0;
  absl::uint128 size = absl::MakeUint128(value.high, value.number);
  if (is_negative) {
    text.add('-');
    size = -size;
  }
  if (absl::Uint128High64(size) == 0) {
    text.decimal(absl::Uint128Low64(size));
  } else {
    write_wide(text, size);
  }
}

// The fewest digits that give the same number again.
void write_real(Text& text, const Value& value) {
  constexpr std::size_t longest = 48;
  char* const to = text.reserve(longest);
  const auto write = [&](auto number) { text.commit(std::to_chars(to, to + longest, number).ptr); };
  if (value.real_size == 4) {
    write(static_cast<float>(value.real));
  } else if (value.real_size == 8) {
    write(static_cast<double>(value.real));
  } else {
    write(value.real);
  }
}

void write_escaped(Text& text, std::string_view bytes, char quote) {
  constexpr std::string_view special = "\n\t\r\\";
  while (!bytes.empty()) {
    const std::string_view character = take_character(bytes).bytes;
    if (const std::size_t index = special.find(character); index != std::string_view::npos) {
      text.add('\\').add("ntr\\"[index]);
    } else if (character.front() == quote) {
      text.add('\\').add(quote);
    } else {
      text.name(character, Text::Strays::escaped);
    }
  }
}

void write_string(Text& text, std::string_view bytes) {
  const bool is_plain = !any_byte(bytes, [](auto byte) {
    return (byte < 0x20) | (byte > 0x7e) | (byte == '"') | (byte == '\\');
  });
  text.add('"');
  if (is_plain) {
    text.add(bytes);
  } else {
    write_escaped(text, bytes, '"');
  }
  text.add('"');
}

void write_parts(Text& text, const Value& value) {
  const bool is_record = value.kind == Kind::record;
  text.add(is_record ? '{' : '[');
  std::string_view separator;
  for (const Value& part : value.parts()) {
    text.add(separator);
    if (is_record) text.name(part.name).add('=');
    write_text(text, part);
    separator = ", ";
  }
  if (value.is_cut) text.add(separator).add("...");
  text.add(is_record ? '}' : ']');
}

void write_json_parts(Text& text, ValueList parts, bool is_record) {
  text.add(is_record ? '{' : '[');
  bool is_first = true;
  for (const Value& part : parts) {
    if (!is_first) text.add(',');
    is_first = false;
    if (is_record) {
      JsonWriter(text).string(part.name);
      text.add(':');
    }
    write_json(text, part);
  }
  text.add(is_record ? '}' : ']');
}

// Calls `visit(path, value)` for the wanted values, at any depth.
template <typename IsWanted, typename Visit>
void for_each_path(ValueList values, std::string& path, const IsWanted& is_wanted,
                   const Visit& visit) {
  const std::size_t size = path.size();
  std::size_t index = 0;
  for (const Value& value : values) {
    ++index;
    if (value.nested == 0 && !is_wanted(value)) continue;
    if (value.name.empty()) {
      path.append("[").append(std::to_string(index - 1)).append("]");
    } else {
      path.append(size != 0 ? "." : "").append(value.name);
    }
    if (is_wanted(value)) visit(path, value);
    for_each_path(value.parts(), path, is_wanted, visit);
    path.resize(size);
  }
}

}  // namespace

void write_text(Text& text, const Value& value) {
  switch (value.kind) {
    case Kind::unavailable:
      text.add('<').name(value.text).add('>');
      break;
    case Kind::integer:
      write_integer(text, value);
      break;
    case Kind::hex:
      text.hex(value.number);
      break;
    case Kind::boolean:
      text.add(value.number != 0 ? "true" : "false");
      break;
    case Kind::character: {
      const auto character = static_cast<char>(value.number);
      text.add('\'');
      write_escaped(text, {&character, 1}, '\'');
      text.add('\'');
      break;
    }
    case Kind::enumerator:
      if (value.text.empty()) write_integer(text, value);
      text.name(value.text);
      break;
    case Kind::floating:
      write_real(text, value);
      break;
    case Kind::string:
      write_string(text, value.text);
      if (value.is_cut) text.add("...");
      break;
    case Kind::record:
    case Kind::array:
      write_parts(text, value);
  }
}

void write_json(Text& text, const Value& value) {
  const bool is_quoted =
      value.kind == Kind::hex || (value.kind == Kind::floating && !std::isfinite(value.real));
  if (value.kind == Kind::unavailable) {
    text.add("null");
  } else if (value.kind == Kind::record || value.kind == Kind::array) {
    write_json_parts(text, value.parts(), value.kind == Kind::record);
  } else if (value.kind == Kind::string || !value.text.empty()) {
    JsonWriter(text).string(value.text);
  } else if (value.kind == Kind::character) {
    write_integer(text, value);
  } else if (is_quoted) {
    write_text(text.add('"'), value);
    text.add('"');
  } else {
    write_text(text, value);
  }
}

void write_json_values(Text& text, ValueList values) {
  write_json_parts(text.add("\"values\":"), values, true);
  const auto is_null = [](const Value& value) { return value.kind == Kind::unavailable; };
  const auto is_cut = [](const Value& value) { return value.is_cut; };
  std::string path;
  std::size_t start = text.size();
  for_each_path(values, path, is_null, [&](std::string_view name, const Value& value) {
    JsonWriter(text.add(text.size() == start ? ",\"unavailable\":{" : ",")).string(name);
    JsonWriter(text.add(':')).string(value.text);
  });
  if (text.size() != start) text.add('}');
  start = text.size();
  for_each_path(values, path, is_cut, [&](std::string_view name, const Value&) {
    JsonWriter(text.add(text.size() == start ? ",\"cut\":[" : ",")).string(name);
  });
  if (text.size() != start) text.add(']');
}

}  // namespace dverg::variables
