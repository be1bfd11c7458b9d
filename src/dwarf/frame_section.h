// The entries of .eh_frame and .debug_frame. A frame entry (FDE) covers a range of code with a
// program of call frame instructions; a common entry (CIE) holds what many of those share.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/cursor.h"
#include "base/region.h"
#include "dwarf/encoded_pointer.h"

namespace dverg::dwarf {

class FrameSection;

struct CommonFrameEntry {
  std::uint64_t offset = 0;
  std::uint64_t code_alignment = 0;
  std::int64_t data_alignment = 0;
  std::uint32_t return_address_register = 0;
  std::uint8_t address_size = 0;
  std::uint8_t segment_size = 0;
  PointerEncoding address_encoding{};
  PointerEncoding handler_encoding{0xff};
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  Bytes instructions{};
};

struct FrameEntry {
  const FrameSection* section = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;  // exclusive
  CommonFrameEntry common{};
  Bytes instructions{};

  bool covers(std::uint64_t address) const { return address - begin < end - begin; }
};

// Its methods throw `Error` for malformed input, and never allocate otherwise.
class FrameSection {
 public:
  enum class Kind : std::uint8_t {
    debug_frame,
    eh_frame,
    // Found without section headers. The region may run on past the terminator.
    unsized_eh_frame,
  };

  // `machine` is an e_machine; some instructions depend on it.
  FrameSection(const Region& region, Kind kind, std::uint16_t machine, PointerReader pointers)
      : region_(&region), kind_(kind), machine_(machine), pointers_(pointers) {}

  const Region& region() const { return *region_; }
  std::uint64_t address() const { return pointers_.section_address; }
  std::uint16_t machine() const { return machine_; }
  bool is_eh_frame() const { return kind_ != Kind::debug_frame; }

  // `known` saves reading the common entry again, if it is the same.
  FrameEntry entry_at(std::uint64_t offset, const CommonFrameEntry* known = nullptr) const;
  // The address of its table of exception handlers, if it has one.
  std::optional<std::uint64_t> handler_table(const FrameEntry& entry) const;
  // An address among the entry's instructions.
  std::uint64_t read_address(Cursor& cursor, const FrameEntry& entry) const;

  // Visits the offset of each frame entry, and reads no more of it than its length.
  template <typename Visit>
  void for_each_offset(const Visit& visit) const {
    for (std::uint64_t offset = 0; region_->size() - offset >= 4;) {
      const Record record = record_at(offset);
      if (record.is_terminator && kind_ == Kind::unsized_eh_frame) return;
      if (record.common_offset) visit(offset);
      offset = record.body.offset() + record.body.remaining();
    }
  }

 private:
  struct Record {
    Cursor body;
    // Objects that end in one are linked before others, so it need not be the last.
    bool is_terminator = false;
    std::optional<std::uint64_t> common_offset{};  // only a frame entry has one
  };

  Record record_at(std::uint64_t offset) const;
  CommonFrameEntry common_at(std::uint64_t offset) const;
  PointerReader pointers_of(const CommonFrameEntry& common) const;

  const Region* region_;
  Kind kind_;
  std::uint16_t machine_;
  PointerReader pointers_;
};

// Throws `Error` if it is absurdly large.
inline std::uint32_t read_register_number(Cursor& cursor) {
  const std::uint64_t number = cursor.uleb();
  if (number > UINT32_MAX) cursor.fail(ErrorCode::malformed, "a register's number is too large");
  return static_cast<std::uint32_t>(number);
}

}  // namespace dverg::dwarf
