// From the fields of one probe's record to numbers and texts, as a flat program.
//
// The kernel does not report a failed read of a number. If the last load of a fetch fails, a uprobe
// leaves zeros and a kprobe leaves old bytes; if an earlier one fails, both leave old bytes. A
// failed string has the length 0, though. So memory is fetched in *blocks*, each with strings at
// its first and last byte as *witnesses* that its one or two pages can be read. Each pointer on the
// way to a block lies in a block too, and is checked first.
//
// Strings can make a record too long for some kernels (string_safety.h). There a uprobe fetches
// none: a text is a block, and only bytes that are not zero prove a page, so a block has margins.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "trace/hit_record.h"
#include "variables/value_layout.h"

namespace dverg::trace {

inline constexpr std::uint32_t no_index = 0xffff'ffff;
inline constexpr std::string_view no_room = "past what one record of the kernel holds";

// Fields are named by their offset from the first, and numbers by their index in the readings.
struct InputProgram {
  struct Block {
    std::uint32_t field = no_index;  // none if it did not fit
    std::uint32_t size = 0;
    std::uint32_t base = no_index;  // the number that it is read through, if that can be known
    std::int64_t offset = 0;        // from there
    bool is_always_there = false;
    // String fields. A uprobe often needs only one.
    std::uint32_t first_witness = no_index;
    std::uint32_t last_witness = no_index;
  };
  struct Step {
    enum class Kind : std::uint8_t {
      field,           // the word at `left`
      load,            // `size` bytes of the block `left`, from its byte `right`
      module_address,  // `number` past the probed instruction
      entry_value,     // the `number`th of the entry probe `right`, in the frame at `left`
      operation,
      other_sign,
      choice,  // `right` if `left` is not 0, or else `number`
    };
    Kind kind = Kind::field;
    dwarf::Op op = dwarf::Op::nop;
    std::uint8_t size = 0;
    std::uint32_t result = 0;
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    std::uint64_t number = 0;
  };
  // It has a block, a string field or a reason.
  struct Text {
    std::uint32_t block = no_index;
    std::uint32_t start = 0;  // within the block
    std::uint32_t size = 0;
    std::uint32_t field = no_index;
    std::uint32_t base = no_index;
    std::string_view why{};
    bool ends_at_nul = false;
  };

  bool is_user = true;
  bool avoids_strings = false;  // only for a uprobe
  std::uint32_t size = 0;       // of the fields
  // The strings are the last fields. The very last is one that cannot fail but for lack of room.
  std::uint32_t first_string = 0;
  std::vector<variables::Reading> numbers{};  // with the constants, and those never known
  std::vector<Step> steps{};
  std::vector<Block> blocks{};
  std::vector<Text> texts{};
  std::deque<std::string> reasons{};
};

class EntryValues {
 public:
  virtual ~EntryValues() = default;
  // Empty if the entry of the call with this frame address was not seen.
  virtual std::span<const std::uint64_t> find(const HitRecord& record, std::uint32_t entry_probe,
                                              std::uint64_t frame) const = 0;
};

// For one thread. It borrows the program.
class InputReader {
 public:
  explicit InputReader(const InputProgram& program);

  // Throws `Error` if the record is too short. The readings borrow it.
  void read(const HitRecord& record, const EntryValues& entry_values);
  std::span<const variables::Reading> numbers() const { return numbers_; }
  std::span<const variables::TextReading> texts() const { return texts_; }

 private:
  // The bytes of a block that are the program's.
  struct Extent {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::string_view why{};  // the others are not
    bool is_checked = false;
  };

  variables::Reading run(const InputProgram::Step& step, const EntryValues& entry_values);
  const Extent& extent_of(std::uint32_t block);
  Extent check(const InputProgram::Block& block) const;
  variables::TextReading read_text(const InputProgram::Text& text);
  std::string_view string_at(std::uint32_t field) const;
  std::string_view why_unread(std::uint32_t base, std::uint32_t field) const;

  const InputProgram* program_;
  const HitRecord* record_ = nullptr;
  const std::uint8_t* fields_ = nullptr;
  std::uint32_t cut_string_ = no_index;  // the field where the room for strings ran out
  std::vector<variables::Reading> numbers_;
  std::vector<variables::TextReading> texts_;
  std::vector<Extent> extents_;
};

}  // namespace dverg::trace
