#include "dwarf/line_program.h"

#include <string>
#include <vector>

#include "dwarf/overlap.h"
#include "dwarf/unit.h"

namespace dverg::dwarf {
namespace {

enum class Content : std::uint8_t { path = 1, directory_index = 2 };

// Cross compilers on Windows write drive letters.
bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with("\\\\") ||
         (path.size() > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/'));
}

void descend(std::string& path, std::string_view part) {
  if (is_absolute(part)) path.clear();
  if (!path.empty() && !path.ends_with('/') && !part.empty()) path += '/';
  path += part;
}

}  // namespace

LineProgram::LineProgram(const Unit& unit, std::uint64_t offset)
    : LineProgram(unit, read_contribution(unit.section(SectionId::line), offset)) {}

LineProgram::LineProgram(const Unit& unit, Contribution contribution)
    : unit_(&unit), program_(contribution.data), version_(program_.u16()) {
  if (version_ < 2 || version_ > 5) {
    program_.fail(ErrorCode::malformed, "the line table's version is not 2 to 5");
  }
  // Type units, and those that dwz makes, borrow the file names of another's table.
  if (!unit.header().is_type_unit() && unit.root().tag() != Tag::partial_unit)
    unit.file().overlap().count(&unit, program_.region(), program_.offset(), program_.remaining());
  if (version_ == 5) program_.skip(2);  // address and segment selector sizes
  Cursor header = program_.take(program_.number(contribution.offset_size));
  instruction_size_ = header.u8();
  if (version_ >= 4 && header.u8() > 1) {
    header.fail(ErrorCode::unsupported, "line tables of VLIW machines are not supported");
  }
  default_is_statement_ = header.u8() != 0;
  line_base_ = header.read<std::int8_t>();
  line_range_ = header.u8();
  opcode_base_ = header.u8();
  if (line_range_ == 0 || opcode_base_ == 0) {
    header.fail(ErrorCode::malformed, "the line range or opcode base is 0");
  }
  line_range_reciprocal_ = (0xffffU / line_range_) + 1;
  operand_counts_ = header.bytes(opcode_base_ - 1U);

  const Encoding encoding{version_, unit.encoding().address_size, contribution.offset_size};
  directories_ = version_ == 5 ? read_table(header, encoding) : read_old_table(header, false);
  files_ = version_ == 5 ? read_table(header, encoding) : read_old_table(header, true);
  paths_ = unit.context().arena().make_array<LazyPointer<std::string_view>>(files_.size());
}

std::span<const LineProgram::SourceFile> LineProgram::read_table(Cursor& header,
                                                                 Encoding encoding) const {
  std::vector<std::pair<std::uint64_t, AttributeSpec>> columns(header.u8());
  for (auto& [content, spec] : columns) {
    content = header.uleb();
    const std::optional<AttributeSpec> known = specify({}, header.uleb(), encoding);
    if (!known || known->layout == Layout::constant) {
      header.fail(ErrorCode::malformed, "the file table has an unusable form");
    }
    spec = *known;
  }
  const std::uint64_t count = header.uleb();
  if (count > header.remaining()) header.fail(ErrorCode::malformed, "the file table is too long");

  const std::span files = unit_->context().arena().make_array<SourceFile>(count);
  for (SourceFile& file : files) {
    for (const auto& [content, spec] : columns) {
      const Value value = read_value(header, spec, encoding, nullptr);
      if (content == static_cast<unsigned>(Content::path)) file.name = value;
      if (content == static_cast<unsigned>(Content::directory_index)) file.directory = value.number;
    }
  }
  return files;
}

std::span<const LineProgram::SourceFile> LineProgram::read_old_table(Cursor& header,
                                                                     bool of_files) const {
  std::vector<SourceFile> files(1);  // these tables count from 1
  for (std::string_view name = header.string(); !name.empty(); name = header.string()) {
    SourceFile& file = files.emplace_back();
    file.name = {Form::string, name.size(), as_bytes(name).data()};
    if (!of_files) continue;
    file.directory = header.uleb();
    header.uleb();  // time
    header.uleb();  // size
  }
  return unit_->context().arena().copy(files);
}

std::string LineProgram::join_path(const SourceFile& file) const {
  const std::string_view name = file.name ? unit_->string(file.name) : "";
  if (name.empty()) return {};
  std::string path;
  // In DWARF 5, directory 0 is the unit's own, and may be relative.
  if (version_ < 5 || file.directory != 0) descend(path, unit_->directory());
  if (file.directory < directories_.size() && directories_[file.directory].name) {
    descend(path, unit_->string(directories_[file.directory].name));
  }
  descend(path, name);
  unit_->context().map_source_path(path);
  return path;
}

std::string_view LineProgram::path(std::uint64_t file) const {
  if (file >= files_.size()) return {};
  return paths_[file].get([&] {
    Arena& arena = unit_->context().arena();
    return arena.make(arena.copy_text(join_path(files_[file])));
  });
}

}  // namespace dverg::dwarf
