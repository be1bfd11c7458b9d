// Assembles call frame sections and their headers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "support/byte_writer.h"

namespace dverg::test {

inline std::string bytes_of(std::initializer_list<std::uint8_t> bytes) {
  return {bytes.begin(), bytes.end()};
}

// DW_EH_PE_*, for a pointer that is about to be written at `place`.
inline void write_pointer(ByteWriter& out, unsigned encoding, std::uint64_t value,
                          std::uint64_t place, std::uint64_t data = 0, std::uint64_t text = 0) {
  const unsigned word = out.target().address_size;
  const unsigned base = encoding & 0x70;
  if (base == 0x50) out.raw(std::string(-place % word, '\0'));
  value -= base == 0x10 ? place : base == 0x20 ? text : base == 0x30 ? data : 0;
  if ((encoding & 0x0f) == 0x01) {
    out.uleb(value);
  } else if ((encoding & 0x0f) == 0x09) {
    out.sleb(static_cast<std::int64_t>(value));
  } else {
    out.number(value, (encoding & 7) == 0 ? word : 1U << ((encoding & 7) - 1));
  }
}

struct FrameLayout {
  Target target{};
  bool is_eh_frame = true;
  unsigned offset_size = 4;
  std::uint64_t address = 0x5000;
  std::uint64_t header_address = 0x4000;
  std::uint64_t text = 0x1000;
  std::uint64_t got = 0x800;
};

struct CommonFields {
  unsigned version = 1;
  std::string augmentation{};
  std::string augmentation_data{};
  unsigned encoding = 0;  // what the augmentation says
  unsigned segment_size = 0;
  unsigned code_alignment = 1;
  unsigned return_address_register = 16;
  std::string instructions = bytes_of({0x0c, 7, 8, 0x90, 1});  // as on x86-64
};

inline CommonFields with_encoding(std::uint8_t encoding) {
  return {.augmentation = "zR", .augmentation_data = bytes_of({encoding}), .encoding = encoding};
}

class FrameWriter {
 public:
  struct Row {
    std::uint64_t begin;
    std::uint64_t offset;
  };

  explicit FrameWriter(FrameLayout layout = {}) : layout_(layout), out_(layout.target) {}

  const FrameLayout& layout() const { return layout_; }
  const std::string& bytes() const { return out_.bytes(); }
  // One for each entry, in the order of writing.
  const std::vector<Row>& rows() const { return rows_; }

  // The entries that follow refer to it. Its data alignment is -8.
  FrameWriter& common(const CommonFields& fields = {}) {
    common_ = fields;
    common_offset_ = out_.size();
    ByteWriter body(layout_.target);
    layout_.is_eh_frame ? body.u32(0) : body.number(~std::uint64_t{0}, layout_.offset_size);
    body.u8(fields.version).string(fields.augmentation);
    if (fields.augmentation == "eh") body.address(0x1234);
    if (fields.version == 4) body.u8(layout_.target.address_size).u8(fields.segment_size);
    body.uleb(fields.code_alignment).sleb(-8);
    fields.version == 1 ? body.u8(fields.return_address_register)
                        : body.uleb(fields.return_address_register);
    if (fields.augmentation.starts_with('z')) body.uleb(fields.augmentation_data.size());
    out_.with_length(body.raw(fields.augmentation_data).raw(fields.instructions),
                     layout_.offset_size);
    return *this;
  }

  FrameWriter& entry(std::uint64_t begin, std::uint64_t length, const std::string& program = "") {
    rows_.push_back({begin, out_.size()});
    const std::uint64_t start = out_.size() + (layout_.offset_size == 8 ? 12 : 4);
    ByteWriter body(layout_.target);
    layout_.is_eh_frame ? body.u32(start - common_offset_)
                        : body.number(common_offset_, layout_.offset_size);
    body.number(0, common_.segment_size);
    write_pointer(body, common_.encoding, begin, layout_.address + start + body.size(), layout_.got,
                  layout_.text);
    write_pointer(body, common_.encoding & 0x0f, length, 0);
    if (common_.augmentation.starts_with('z')) body.u8(3).raw(bytes_of({0x3f, 0x3f, 0x3f}));
    out_.with_length(body.raw(program), layout_.offset_size);
    return *this;
  }

  FrameWriter& terminator() {
    out_.u32(0);
    return *this;
  }

  std::string header(const std::vector<Row>& rows, unsigned encoding = 0x3b) const {
    ByteWriter out(layout_.target);
    const auto pointer = [&](unsigned how, std::uint64_t value) {
      write_pointer(out, how, value, layout_.header_address + out.size(), layout_.header_address,
                    layout_.text);
    };
    out.u8(1).u8(0x1b).u8(0x03).u8(encoding);
    pointer(0x1b, layout_.address);
    out.u32(rows.size());
    for (const Row& row : rows) {
      pointer(encoding, row.begin);
      pointer(encoding, layout_.address + row.offset);
    }
    return out.bytes();
  }

 private:
  FrameLayout layout_;
  ByteWriter out_;
  CommonFields common_;
  std::uint64_t common_offset_ = 0;
  std::vector<Row> rows_;
};

}  // namespace dverg::test
