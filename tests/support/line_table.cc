#include "support/line_table.h"

#include "dverg/dwarf_constants.h"

namespace dverg::test {
namespace {

void write_old_paths(const LineTable& table, ByteWriter& out) {
  for (const std::string& directory : table.directories) out.string(directory);
  out.u8(0);
  for (const auto& [name, directory] : table.files) out.string(name).uleb(directory).u8(0).u8(0);
  out.u8(0);
}

void write_paths(const LineTable& table, ByteWriter& out) {
  enum Content : std::uint8_t { path = 1, directory_index = 2, md5 = 5 };
  const auto column = [&](Content content, Form form) {
    out.uleb(content).uleb(static_cast<std::uint64_t>(form));
  };
  out.u8(1);
  column(path, Form::string);
  out.uleb(table.directories.size());
  for (const std::string& directory : table.directories) out.string(directory);
  out.u8(3);
  column(path, Form::string);
  column(md5, Form::data16);
  column(directory_index, Form::udata);
  out.uleb(table.files.size());
  for (const auto& [name, directory] : table.files) {
    out.string(name).raw(std::string(16, '\xa5')).uleb(directory);
  }
}

}  // namespace

LineOps& LineOps::sequence(const std::vector<Row>& rows, std::uint64_t end) {
  Row last{.address = rows.front().address};
  set_address(last.address);
  for (const Row& row : rows) {
    advance_pc(row.address - last.address).advance_line(row.line - last.line);
    set_file(row.file).copy();
    last = row;
  }
  return advance_pc(end - last.address).end_sequence();
}

LineOps& LineOps::advance_line(std::int64_t lines) {
  steps_.emplace_back([=](ByteWriter& out) { out.u8(3).sleb(lines); });
  return *this;
}

LineOps& LineOps::fixed_advance_pc(std::uint16_t bytes) {
  steps_.emplace_back([=](ByteWriter& out) { out.u8(9).u16(bytes); });
  return *this;
}

LineOps& LineOps::set_address(std::uint64_t address) {
  steps_.emplace_back([=](ByteWriter& out) {
    out.u8(0).uleb(1 + out.target().address_size).u8(2).address(address);
  });
  return *this;
}

LineOps& LineOps::set_discriminator(std::uint64_t value) {
  return extended(4, ByteWriter().uleb(value).bytes());
}

LineOps& LineOps::standard(std::uint8_t opcode, const std::vector<std::uint64_t>& operands) {
  steps_.emplace_back([=](ByteWriter& out) {
    out.u8(opcode);
    for (const std::uint64_t operand : operands) out.uleb(operand);
  });
  return *this;
}

LineOps& LineOps::extended(std::uint8_t opcode, const std::string& operands) {
  steps_.emplace_back(
      [=](ByteWriter& out) { out.u8(0).uleb(1 + operands.size()).u8(opcode).raw(operands); });
  return *this;
}

void LineOps::write(ByteWriter& out) const {
  for (const auto& step : steps_) step(out);
}

void LineTable::write(ByteWriter& section, unsigned version, unsigned offset_size) const {
  ByteWriter header(section.target());
  header.u8(instruction_size);
  if (version >= 4) header.u8(1);  // operations in an instruction
  header.u8(1);                    // rows start as statements
  header.u8(static_cast<std::uint8_t>(line_base)).u8(line_range).u8(operand_counts.size() + 1);
  for (const std::uint8_t count : operand_counts) header.u8(count);
  (version >= 5 ? write_paths : write_old_paths)(*this, header);

  ByteWriter body(section.target());
  body.u16(version);
  if (version >= 5) body.u8(section.target().address_size).u8(0);
  body.number(header.size(), offset_size).raw(header.bytes());
  program.write(body);
  section.with_length(body, offset_size);
}

LineTable lines_of(const std::string& file, LineOps program) {
  return {.files = {{file}, {file}}, .program = std::move(program)};
}

}  // namespace dverg::test
