#include "elf/file.h"

#include <algorithm>

#include "base/format.h"
#include "elf/compression.h"
#include "elf/limits.h"
#include "elf/relocations.h"

namespace dverg::elf {
namespace {

std::endian identify(const std::string& path, Bytes bytes) {
  const auto refuse = [&](ErrorCode code, std::string_view cause) {
    return Error(code, cause, {.file = path});
  };
  if (bytes.empty()) throw refuse(ErrorCode::wrong_format, "not an ELF file: it is empty");
  if (as_text(bytes).starts_with("!<arch>")) {
    throw refuse(ErrorCode::wrong_format, "not an ELF file but an archive: unpack it with 'ar x'");
  }
  if (!as_text(bytes).starts_with(ELFMAG)) throw refuse(ErrorCode::wrong_format, "not an ELF file");
  if (bytes.size() < sizeof(Elf64_Ehdr)) {
    throw refuse(ErrorCode::truncated, "truncated: the file ends inside its ELF header");
  }
  if ((bytes[EI_CLASS] != ELFCLASS32 && bytes[EI_CLASS] != ELFCLASS64) ||
      (bytes[EI_DATA] != ELFDATA2LSB && bytes[EI_DATA] != ELFDATA2MSB)) {
    throw refuse(ErrorCode::malformed, "the ELF header has an unknown class or byte order");
  }
  return bytes[EI_DATA] == ELFDATA2LSB ? std::endian::little : std::endian::big;
}

// The name is left to the caller, who gets its offset.
std::uint32_t read_section(Cursor header, unsigned word, Section& section) {
  const std::uint32_t name = header.u32();
  section.type = header.u32();
  section.flags = header.number(word);
  section.address = header.number(word);
  section.offset = header.number(word);
  section.size = header.number(word);
  section.link = header.u32();
  section.info = header.u32();
  section.alignment = header.number(word);
  return name;
}

bool is_named(const Section& section, std::string_view name) {
  return section.has_bytes() && !name.empty() &&
         (section.name == name ||
          (section.name.starts_with(".zdebug_") && section.name.substr(2) == name.substr(1)));
}

// Sections may share their bytes, and compressed ones their stream, so only the sum tells.
void check_total_size(const File& file) {
  const std::uint64_t most = limits::inflated(file.whole().size());
  std::uint64_t total = 0;
  for (const Section& section : file.sections()) {
    try {
      total += section.is_compressed() ? inflated_size(file, section)
                                       : file.stored_bytes(section).size();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever reads it is told.
    }
    if (total > most) {
      throw Error(ErrorCode::limit,
                  format("the sections of its {} bytes hold more than {}, which is past the limit",
                         file.whole().size(), most),
                  {.file = file.path()});
    }
  }
}

}  // namespace

File::File(std::string name, Pages pages, Extent extent)
    : path_(std::move(name)),
      pages_(std::move(pages)),
      whole_({.file = path_}, pages_.bytes(), identify(path_, pages_.bytes())),
      address_size_(pages_.data()[EI_CLASS] == ELFCLASS64 ? 8 : 4) {
  Cursor header(whole_, EI_NIDENT);
  type_ = header.u16();
  machine_ = header.u16();
  header.skip(4);  // version
  entry_point_ = header.number(address_size_);
  Table segments{.offset = header.number(address_size_)};
  Table sections{.offset = header.number(address_size_)};
  header.skip(6);  // flags, header size
  segments.entry_size = header.u16();
  segments.count = header.u16();
  sections.entry_size = header.u16();
  sections.count = header.u16();
  const std::uint16_t names_index = header.u16();

  if (sections.offset != 0 && extent == Extent::prefix) {
    has_lost_sections_ = !try_to_read_sections(sections, names_index);
  } else if (sections.offset != 0) {
    read_sections(sections, names_index);
  }
  if (segments.offset != 0) read_segments(segments);
  check_total_size(*this);
  if (is_relocatable()) place_sections();
}

Cursor File::read_table(const Table& table, std::string_view what) const {
  if (table.count != 0 && table.entry_size < sizeof(Elf32_Phdr)) {
    throw Error(ErrorCode::malformed, format("the {} are too small", what), {.file = path_});
  }
  if (table.offset > whole_.size() ||
      (table.count != 0 && table.count > (whole_.size() - table.offset) / table.entry_size)) {
    throw Error(ErrorCode::truncated,
                format("truncated: the file has {} bytes, and its {} at offset {} do not fit",
                       whole_.size(), what, table.offset),
                {.file = path_});
  }
  return {whole_, table.offset, table.count * table.entry_size};
}

void File::read_sections(Table table, std::uint32_t names_index) {
  constexpr std::string_view what = "section headers";
  // Numbers too large for the ELF header stand in the first section header.
  Section first;
  read_section(read_table({table.offset, table.entry_size, 1}, what), address_size_, first);
  if (table.count == 0) table.count = first.size;
  if (names_index == SHN_XINDEX) names_index = first.link;

  Cursor headers = read_table(table, what);
  sections_.resize(table.count);
  std::vector<std::uint32_t> names(table.count);
  for (std::uint32_t i = 0; i < table.count; ++i) {
    sections_[i].index = i;
    names[i] = read_section(headers.take(table.entry_size), address_size_, sections_[i]);
  }
  if (names_index == SHN_UNDEF || names_index >= table.count) return;
  const Region strings({path_, "section names"}, stored_bytes(sections_[names_index]), order());
  for (Section& section : sections_) section.name = strings.string_at(names[section.index]);
}

bool File::try_to_read_sections(const Table& table, std::uint32_t names_index) {
  if (table.offset >= whole_.size()) return false;
  try {
    read_sections(table, names_index);
    return true;
  } catch (const Error&) {
    sections_.clear();
    return false;
  }
}

Segment File::read_segment(Cursor header) const {
  Segment segment;
  segment.type = header.u32();
  if (address_size_ == 8) segment.flags = header.u32();
  segment.offset = header.number(address_size_);
  segment.address = header.number(address_size_);
  header.skip(address_size_);  // physical address
  segment.file_size = header.number(address_size_);
  segment.memory_size = header.number(address_size_);
  if (address_size_ == 4) segment.flags = header.u32();
  segment.alignment = header.number(address_size_);
  return segment;
}

// A large count stands in the first section header, which is the last thing in a core. Without
// it, the table ends where the first contents begin.
std::uint64_t File::count_segments(const Table& table) const {
  if (table.count != PN_XNUM) return table.count;
  if (!sections_.empty()) return sections_[0].info;
  std::uint64_t contents = whole_.size();
  for (Cursor headers = read_table(table, "program headers"); !headers.at_end();) {
    const Segment segment = read_segment(headers.take(table.entry_size));
    if (segment.file_size != 0) contents = std::min(contents, segment.offset);
  }
  return std::max(table.count, (contents - std::min(contents, table.offset)) / table.entry_size);
}

void File::read_segments(Table table) {
  table.count = count_segments(table);
  Cursor headers = read_table(table, "program headers");
  segments_.resize(table.count);
  for (Segment& segment : segments_) segment = read_segment(headers.take(table.entry_size));
}

void File::place_sections() {
  // Code comes first, so that a stripped file and its debug file agree on where it is.
  const auto rank = [](const Section& section) {
    if (section.is_code()) return section.name == ".text" ? 0 : 1;
    return 2;
  };
  std::uint64_t next = 0;
  for (int turn = 0; turn <= 2; ++turn) {
    for (Section& section : sections_) {
      if (!section.is_loaded() || rank(section) != turn) continue;
      section.address = align_up(next, section.alignment);
      next = section.address + section.size;
    }
  }
  std::map<std::string_view, std::uint64_t> joined_sizes;
  for (Section& section : sections_) {
    if (section.is_loaded()) continue;
    std::uint64_t& joined = joined_sizes[section.name];
    section.address = joined;
    joined += section.is_compressed() ? inflated_size(*this, section) : section.size;
  }
}

const Section* File::find_section(std::string_view name) const {
  const auto found = std::ranges::find_if(sections_, [&](auto& s) { return is_named(s, name); });
  return found == sections_.end() ? nullptr : &*found;
}

const Section* File::find_section(std::uint32_t type) const {
  const auto found = std::ranges::find(sections_, type, &Section::type);
  return found == sections_.end() ? nullptr : &*found;
}

Bytes File::stored_bytes(const Section& section) const {
  if (!section.has_bytes()) return {};
  if (section.offset > whole_.size() || section.size > whole_.size() - section.offset) {
    throw Error(ErrorCode::truncated, "truncated: the section runs past the end of the file",
                {.file = path_, .section = std::string(section.name)});
  }
  return whole_.bytes(section.offset, section.size);
}

const Region& File::contents(const Section& section) const {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Region>& known = contents_by_index_[section.index];
  if (known) return *known;

  const RegionName name{path_, section.name};
  const auto open = [&] {
    if (section.is_compressed() && section.has_bytes()) return inflate(*this, section);
    return std::make_unique<Region>(name, stored_bytes(section), order());
  };
  if (!needs_relocation(*this, section)) return *(known = open());

  const std::shared_ptr<Region> plain = open();
  known = std::make_unique<Region>(name, plain->size(), order(),
                                   [this, &section, plain](auto buffer, std::size_t) {
                                     std::ranges::copy(plain->bytes(), buffer.begin());
                                     relocate(*this, section, buffer);
                                     return buffer.size();
                                   });
  return *known;
}

const Region& File::contents(std::string_view name) const {
  const auto has_name = [&](const Section& section) { return is_named(section, name); };
  if (is_relocatable() &&
      std::ranges::count_if(sections_, has_name) * sections_.size() > limits::section_pairs) {
    throw Error(ErrorCode::limit, "too many sections have this name; link the file first",
                {.file = path_, .section = std::string(name)});
  }
  std::vector<const Region*> parts;
  std::size_t size = 0;
  for (const Section& section : sections_) {
    if (has_name(section)) size += parts.emplace_back(&contents(section))->size();
  }
  if (parts.size() == 1) return *parts.front();

  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Region>& known = joined_contents_[name];
  if (!known) {
    known = std::make_unique<Region>(RegionName{path_, name}, size, order(),
                                     [parts](auto buffer, std::size_t) {
                                       auto out = buffer.begin();
                                       for (const Region* part : parts)
                                         out = std::ranges::copy(part->bytes(), out).out;
                                       return buffer.size();
                                     });
  }
  return *known;
}

Bytes File::loaded_bytes(std::uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (segment.type != PT_LOAD || segment.offset > whole_.size()) continue;
    const std::uint64_t present = std::min(segment.file_size, whole_.size() - segment.offset);
    const std::uint64_t skipped = address - segment.address;
    if (skipped < present) return whole_.bytes(segment.offset + skipped, present - skipped);
  }
  return {};
}

Bytes File::contents_at(std::uint64_t address) const {
  if (sections_.empty()) return loaded_bytes(address);
  for (const Section& section : sections_) {
    if (!section.holds(address) || !section.is_loaded() || !section.has_bytes()) continue;
    const Bytes bytes = is_relocatable() ? contents(section).bytes() : stored_bytes(section);
    return bytes.subspan(std::min<std::uint64_t>(address - section.address, bytes.size()));
  }
  return {};
}

std::optional<std::uint64_t> File::address_of_offset(std::uint64_t offset) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && offset - segment.offset < segment.file_size) {
      return segment.address + (offset - segment.offset);
    }
  }
  if (!is_relocatable()) return std::nullopt;
  for (const Section& section : sections_) {
    if (section.is_loaded() && section.has_bytes() && offset - section.offset < section.size) {
      return section.address + (offset - section.offset);
    }
  }
  return std::nullopt;
}

std::size_t File::memory_use() const {
  std::size_t bytes = sizeof *this + pages_.memory_use() + std::span(sections_).size_bytes();
  const std::scoped_lock lock(mutex_);
  const auto add = [&](const auto& regions) {
    for (const auto& [key, region] : regions) {
      if (region) bytes += sizeof *region + region->memory_use();
    }
  };
  add(contents_by_index_);
  add(joined_contents_);
  return bytes;
}

}  // namespace dverg::elf
