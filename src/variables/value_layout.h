// How values are made of numbers and texts that something else reads: a probe, which records them
// at each hit, or a core file. The work that depends on types is done once, as values are added.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/value.h"
#include "variables/object.h"

namespace dverg::variables {

struct Reading {
  std::uint64_t number = 0;
  std::string_view why{};  // it is not known; empty if it is
};

struct TextRequest {
  Term address{};
  std::uint32_t size = 0;  // or 0, for the bytes before the first NUL
  // Readable memory may end within any of its words, and the bytes before that still matter.
  bool may_end_anywhere = false;
  std::uint32_t longest = 0;  // what to read in place of a size of 0, where a size must be fixed
  bool is_pointer = false;    // the value is the address itself, and the text what it points to
};

struct TextReading {
  std::string_view bytes{};  // there may be more than were asked for
  std::string_view why{};    // there are no more; empty if these are all that was asked for
  std::optional<std::uint64_t> pointer{};  // to show in place of a text that cannot be read
};

// What a layout wants read. Each answer is an index into the readings that `fill` will get.
class ValueRequests {
 public:
  virtual ~ValueRequests() = default;
  virtual std::uint32_t number(const Term& term) = 0;
  virtual std::uint32_t text(const TextRequest& request) = 0;
};

// For each value that is added. What goes past one is cut.
struct ValueLimits {
  unsigned depth = 5;
  unsigned parts = 256;  // at all depths
  unsigned elements = 64;
  unsigned text = 512;  // the bytes of a char array, or of a string that knows its length
  unsigned nested_text = 128;
};

// Values, and the texts that were made for them. Clearing it keeps its memory.
class ValueBuffer {
 public:
  std::vector<Value> values;

  void clear() {
    values.clear();
    used_ = 0;
  }
  // It is empty, and lasts until `clear`.
  std::string& new_text();

 private:
  std::deque<std::string> texts_;
  std::size_t used_ = 0;
};

// It keeps nothing of the objects and their types. Any number of threads may fill from one.
class ValueLayout {
 public:
  ValueLayout() = default;
  ValueLayout(const ValueLayout&) = delete;
  ValueLayout& operator=(const ValueLayout&) = delete;

  // Appends one value for each that was added, with its parts. They borrow from the layout and
  // from the readings.
  void fill(std::span<const Reading> numbers, std::span<const TextReading> texts,
            ValueBuffer& buffer) const;

 private:
  friend class LayoutWriter;
  class Filler;

  enum class Form : std::uint8_t {
    fixed,
    number,      // numbers[first]
    wide,        // and numbers[second] above it
    enumerator,  // numbers[first], named by enums_[second]
    floating,    // the bits in numbers[first], and of a long double numbers[second] too
    terminated,  // texts[first]
    characters,  // texts[first], up to a NUL
    packed,      // `size` characters in the numbers that words_ lists from `first` on
    counted,     // numbers[second] bytes of texts[first]
    whole,       // a record or an array
    variants,    // the part whose `discriminant` is numbers[first]
  };
  struct Slot {
    Value value{};  // all that is known beforehand; `nested` counts slots
    Form form = Form::fixed;
    bool is_default = false;  // a variant that is live if no other is
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    std::uint32_t size = 0;
    std::uint64_t discriminant = 0;
  };
  struct Enum {
    struct Name {
      std::uint64_t number = 0;
      std::string_view text{};
    };
    std::vector<Name> names{};  // by number
    bool has_flags = false;
  };

  std::vector<Slot> slots_;
  std::vector<Enum> enums_;
  std::vector<std::uint32_t> words_;
  std::deque<std::string> texts_;
};

// Adds values to a layout. It borrows all that it is given.
class LayoutWriter {
 public:
  LayoutWriter(ValueLayout& layout, ValueRequests& requests, Objects& objects,
               const ValueLimits& limits)
      : layout_(&layout), requests_(&requests), objects_(&objects), limits_(limits) {}

  // As its type says. The result is the kind that it has whenever it is available.
  Value::Kind add(std::string_view name, const Object& object);
  // The term is extended to 64 bits. A float is of `real_size` bytes, 4 or 8.
  void add_number(std::string_view name, const Term& term, Value::Kind kind, bool is_signed,
                  unsigned real_size = 0);
  // Up to its NUL.
  void add_string(std::string_view name, const Term& address, bool is_pointer = false);
  // An array of any bytes, as text.
  void add_characters(std::string_view name, const Object& array);
  // A string, or the reason of an unavailable value.
  void add_fixed(std::string_view name, Value::Kind kind, std::string_view text);
  // `add_element(index)` adds each, without a name.
  template <typename AddElement>
  void add_array(std::string_view name, std::uint64_t count, const AddElement& add_element) {
    const std::size_t array = open(name, Value::Kind::array);
    std::uint64_t index = 0;
    for (; index < count && index < limits_.elements && has_room(); ++index) add_element(index);
    close(array, index < count);
  }

 private:
  using Form = ValueLayout::Form;
  using Slot = ValueLayout::Slot;

  types::Node node_of(TypeId type) const;
  std::string_view keep(std::string_view text);
  Slot& push(std::string_view name, Value::Kind kind, Form form);
  std::size_t open(std::string_view name, Value::Kind kind);
  void close(std::size_t slot, bool is_cut);
  bool has_room() const;
  unsigned text_limit() const { return depth_ == 0 ? limits_.text : limits_.nested_text; }
  Term bytes_of(const Object& object, std::uint64_t whole, std::uint64_t offset,
                std::uint64_t size) const;

  void add_by_type(std::string_view name, const Object& object);
  void add_unshown(std::string_view name, const Object& object);
  void add_integer(std::string_view name, const Object& object, const types::Node& node);
  void add_enum(std::string_view name, const Object& object, const types::Node& node);
  void add_float(std::string_view name, const Object& object, const types::Node& node);
  void add_pointer(std::string_view name, const Object& object, const types::Node& node);
  void add_elements(std::string_view name, const Object& object, const types::Node& node);
  bool add_counted_string(std::string_view name, const Object& object);
  void add_record(std::string_view name, const Object& object);
  bool add_members(const Object& record, unsigned levels);

  ValueLayout* layout_;
  ValueRequests* requests_;
  Objects* objects_;
  ValueLimits limits_;
  unsigned depth_ = 0;
  std::size_t top_ = 0;  // the slot of the outermost value that is being added
};

}  // namespace dverg::variables
