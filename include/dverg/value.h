// A value of the traced program, as plain data.
//
// Ownership: a value borrows its texts and its parts from whatever gave it out.
// Threads: any number may read one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "dverg/export.h"

namespace dverg {

class ValueList;

struct Value {
  enum class Kind : std::uint8_t {
    unavailable,  // `text` says why: "optimized out"
    integer,      // `number`, and `high` above it
    hex,          // a pointer, or a number that was asked for in hexadecimal
    boolean,
    character,   // an integer of the type `char`
    enumerator,  // an integer, and in `text` its name, or "READ|WRITE"; empty if it has none
    floating,    // `real`
    string,      // the bytes in `text`
    record,      // a struct, class or union: `parts()` are its members
    array,       // `parts()` are its elements
  };

  Kind kind = Kind::unavailable;
  bool is_signed = false;
  bool is_cut = false;         // a string, record or array goes on past what is here
  std::uint8_t real_size = 0;  // the bytes of a float's type, which tell its precision
  // How many of the values that follow it in memory lie within it, at any depth.
  std::uint32_t nested = 0;
  std::string_view name{};  // empty for an element of an array
  std::string_view text{};
  // The two halves of 128 bits, extended with the sign if there is one.
  std::uint64_t number = 0;
  std::uint64_t high = 0;
  long double real = 0;

  // Not of a copy: the parts lie behind the original.
  ValueList parts() const;
};

// Values side by side, such as a struct's members. It steps over their own parts.
class DVERG_API ValueList {
 public:
  class Iterator {
   public:
    using difference_type = std::ptrdiff_t;
    using value_type = Value;

    Iterator() = default;
    explicit Iterator(const Value* value) : value_(value) {}
    const Value& operator*() const { return *value_; }
    const Value* operator->() const { return value_; }
    Iterator& operator++() {
      value_ += 1 + value_->nested;
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Value* value_ = nullptr;
  };

  ValueList() = default;
  explicit ValueList(std::span<const Value> all) : all_(all) {}

  Iterator begin() const { return Iterator(all_.data()); }
  Iterator end() const { return Iterator(all_.data() + all_.size()); }
  bool empty() const { return all_.empty(); }

 private:
  std::span<const Value> all_;
};

inline ValueList Value::parts() const { return ValueList({this + 1, nested}); }

}  // namespace dverg
