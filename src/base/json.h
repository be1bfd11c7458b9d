// Writes JSON Lines into a `Text`. The writer places the commas; the caller balances the brackets.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace dverg {

class JsonWriter {
 public:
  explicit JsonWriter(Text& text) : text_(&text) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  void end_line() {
    text_->add('\n');
    after_value_ = false;
  }

  // Keys are the program's own, so they are not escaped.
  JsonWriter& key(std::string_view name) {
    begin_value().add('"').add(name).add("\":");
    after_value_ = false;
    return *this;
  }

  // Takes any bytes: each that is not part of valid UTF-8 becomes U+FFFD.
  JsonWriter& string(std::string_view value);
  JsonWriter& boolean(bool value) { return literal(value ? "true" : "false"); }
  JsonWriter& null() { return literal("null"); }
  template <std::integral Number>
  JsonWriter& number(Number value) {
    begin_value().decimal(value);
    return *this;
  }
  // A string such as "0x1f". Many readers would round a 64-bit number.
  JsonWriter& hex(std::uint64_t value) {
    begin_value().add('"').hex(value).add('"');
    return *this;
  }

  // For values that are empty or zero when they are not known.
  JsonWriter& string_or_null(std::string_view value) {
    return value.empty() ? null() : string(value);
  }
  JsonWriter& number_or_null(std::uint64_t value) { return value == 0 ? null() : number(value); }

 private:
  Text& begin_value() {
    if (after_value_) text_->add(',');
    after_value_ = true;
    return *text_;
  }
  JsonWriter& literal(std::string_view word) {
    begin_value().add(word);
    return *this;
  }
  JsonWriter& open(char bracket) {
    begin_value().add(bracket);
    after_value_ = false;
    return *this;
  }
  JsonWriter& close(char bracket) {
    text_->add(bracket);
    after_value_ = true;
    return *this;
  }

  Text* text_;
  bool after_value_ = false;
};

}  // namespace dverg
