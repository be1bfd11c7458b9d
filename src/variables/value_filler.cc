// The reading half of a layout: from slots and readings to values. It runs for each hit of a trace.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "variables/value_layout.h"

namespace dverg::variables {
namespace {

long double x87_number(std::uint64_t digits, std::uint64_t top) {
  constexpr int all_ones = 0x7fff;
  constexpr int bias = 16383 + 63;
  const int exponent = static_cast<int>(top & all_ones);
  long double number = std::ldexp(static_cast<long double>(digits), std::max(exponent, 1) - bias);
  if (exponent == all_ones) {
    using Limits = std::numeric_limits<long double>;
    number = digits << 1 == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (top & 0x8000) != 0 ? -number : number;
}

void lose(Value& value, std::string_view why) { value = {.name = value.name, .text = why}; }

}  // namespace

std::string& ValueBuffer::new_text() {
  if (used_ == texts_.size()) texts_.emplace_back();
  texts_[used_].clear();
  return texts_[used_++];
}

class ValueLayout::Filler {
 public:
  Filler(const ValueLayout& layout, std::span<const Reading> numbers,
         std::span<const TextReading> texts, ValueBuffer& buffer)
      : layout_(&layout), numbers_(numbers), texts_(texts), buffer_(&buffer) {}

  void fill(std::span<const Slot> slots) {
    for (std::size_t index = 0; index < slots.size(); index += 1 + slots[index].value.nested) {
      const Slot& slot = slots[index];
      if (slot.form < Form::whole) {
        fill_leaf(slot, buffer_->values.emplace_back(slot.value));
      } else {
        fill_whole(slot, slots.subspan(index + 1, slot.value.nested));
      }
    }
  }

 private:
  void fill_leaf(const Slot& slot, Value& value) {
    switch (slot.form) {
      case Form::number:
        take_number(slot, value);
        if (value.kind == Value::Kind::boolean && value.number > 1)
          value.kind = Value::Kind::integer;
        break;
      case Form::wide:
        if (take_halves(slot, value)) value.high = numbers_[slot.second].number;
        break;
      case Form::enumerator:
        if (take_number(slot, value)) value.text = name_of(layout_->enums_[slot.second], value);
        break;
      case Form::floating:
        if (take_halves(slot, value)) make_real(value, numbers_[slot.second].number);
        break;
      case Form::terminated:
        take_text(texts_[slot.first], value);
        break;
      case Form::characters:
        take_characters({texts_[slot.first].bytes.substr(0, slot.size), texts_[slot.first].why},
                        value);
        break;
      case Form::packed:
        take_characters(unpack(slot), value);
        break;
      case Form::counted:
        take_counted(texts_[slot.first], numbers_[slot.second], value);
        break;
      default:
        break;
    }
  }

  bool take_number(const Slot& slot, Value& value) const {
    const Reading& reading = numbers_[slot.first];
    if (!reading.why.empty()) {
      lose(value, reading.why);
      return false;
    }
    value.number = reading.number;
    value.high = value.is_signed ? -(reading.number >> 63) : 0;
    return true;
  }

  bool take_halves(const Slot& slot, Value& value) const {
    if (!take_number(slot, value)) return false;
    const std::string_view why = numbers_[slot.second].why;
    if (!why.empty()) lose(value, why);
    return why.empty();
  }

  static void make_real(Value& value, std::uint64_t top) {
    if (value.real_size == 4) {
      value.real = std::bit_cast<float>(static_cast<std::uint32_t>(value.number));
    } else if (value.real_size == 8) {
      value.real = std::bit_cast<double>(value.number);
    } else {
      value.real = x87_number(value.number, top);
    }
    value.number = value.high = 0;
  }

  std::string_view name_of(const Enum& type, const Value& value) {
    const auto find = [&](std::uint64_t number) {
      const auto found = std::ranges::lower_bound(type.names, number, {}, &Enum::Name::number);
      return found != type.names.end() && found->number == number ? found->text : "";
    };
    const std::string_view own = find(value.number);
    if (!own.empty() || !type.has_flags) return own;
    std::string& names = buffer_->new_text();
    for (std::uint64_t left = value.number; left != 0; left &= left - 1) {
      const std::string_view flag = find(left & -left);
      if (flag.empty()) return {};
      if (!names.empty()) names += '|';
      names += flag;
    }
    return names;
  }

  static void take_text(const TextReading& text, Value& value) {
    value.text = text.bytes;
    if (text.why.empty()) return;
    value.is_cut = true;
    if (!text.bytes.empty()) return;
    lose(value, text.why);
    if (text.pointer)
      value = {.kind = Value::Kind::hex, .name = value.name, .number = *text.pointer};
  }

  static void take_characters(const TextReading& text, Value& value) {
    const std::size_t end = text.bytes.find('\0');
    if (end == std::string_view::npos) {
      take_text(text, value);
    } else {
      value.text = text.bytes.substr(0, end);
      value.is_cut = false;
    }
  }

  static void take_counted(const TextReading& text, const Reading& length, Value& value) {
    if (!length.why.empty()) {
      lose(value, length.why);
    } else if (length.number <= text.bytes.size()) {
      value.text = text.bytes.substr(0, length.number);
    } else {
      value.is_cut = true;
      take_text(text, value);
    }
  }

  TextReading unpack(const Slot& slot) {
    std::string& bytes = buffer_->new_text();
    for (const std::uint32_t index : std::span(layout_->words_).subspan(slot.first, slot.size)) {
      if (!numbers_[index].why.empty()) return {bytes, numbers_[index].why};
      bytes += static_cast<char>(numbers_[index].number);
    }
    return {bytes};
  }

  // Empty if it was cut, or there is none.
  static std::span<const Slot> live_variant(const Slot& whole, std::span<const Slot> variants,
                                            std::uint64_t discriminant) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - whole.size);
    std::span<const Slot> live;
    for (std::size_t index = 0; index < variants.size();) {
      const std::span one = variants.subspan(index, 1 + variants[index].value.nested);
      if (!one.front().is_default && (one.front().discriminant & mask) == discriminant) return one;
      if (one.front().is_default && !whole.value.is_cut) live = one;
      index += one.size();
    }
    return live;
  }

  void fill_whole(const Slot& slot, std::span<const Slot> parts) {
    std::vector<Value>& values = buffer_->values;
    const std::size_t own = values.size();
    values.push_back(slot.value);
    if (slot.form == Form::variants) {
      const Reading& discriminant = numbers_[slot.first];
      if (!discriminant.why.empty()) {
        lose(values[own], discriminant.why);
        return;
      }
      parts = live_variant(slot, parts, discriminant.number);
      values[own].is_cut = parts.empty();
    }
    fill(parts);
    const std::span<const Value> nested = std::span(values).subspan(own + 1);
    values[own].nested = static_cast<std::uint32_t>(nested.size());

    // One reason for all of it is given once.
    if (!nested.empty() && slot.form != Form::variants &&
        std::ranges::all_of(nested, [&](const Value& part) {
          return part.kind == Value::Kind::unavailable && part.text == nested.front().text;
        })) {
      lose(values[own], nested.front().text);
      values.resize(own + 1);
    }
  }

  const ValueLayout* layout_;
  std::span<const Reading> numbers_;
  std::span<const TextReading> texts_;
  ValueBuffer* buffer_;
};

void ValueLayout::fill(std::span<const Reading> numbers, std::span<const TextReading> texts,
                       ValueBuffer& buffer) const {
  Filler(*this, numbers, texts, buffer).fill(slots_);
}

}  // namespace dverg::variables
