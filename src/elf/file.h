// An ELF file of either class and byte order. Segments say what a process loads, and sections
// what tools read. Opening decodes those two tables and nothing else.
#pragma once

#include <elf.h>

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cursor.h"
#include "base/pages.h"
#include "base/region.h"

namespace dverg::elf {

struct Section {
  std::string_view name;
  std::uint32_t index = 0;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  // A relocatable file states no addresses. Its loaded sections are placed one after another,
  // .text first, and the others count from the first section of their name.
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // in the file, so before inflating
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t alignment = 0;

  bool is_loaded() const { return (flags & SHF_ALLOC) != 0; }
  bool is_code() const { return is_loaded() && (flags & SHF_EXECINSTR) != 0; }
  bool has_bytes() const { return type != SHT_NOBITS && size != 0; }
  bool is_compressed() const {
    return (flags & SHF_COMPRESSED) != 0 || name.starts_with(".zdebug_");
  }
  bool holds(std::uint64_t at) const { return at - address < size; }
};

struct Segment {
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;

  bool is_code() const { return type == PT_LOAD && (flags & PF_X) != 0; }
};

class File {
 public:
  // A prefix may end before its section headers, as a core that was cut short does, or the part
  // of a file that a process has loaded. It then has segments only.
  enum class Extent : std::uint8_t { whole, prefix };

  // Both throw `Error` if the file is not ELF, or is cut off before the end of its tables.
  explicit File(const std::string& path) : File(path, Pages::of_file(path)) {}
  File(std::string name, Pages pages, Extent extent = Extent::whole);

  const std::string& path() const { return path_; }
  std::uint16_t type() const { return type_; }
  std::uint16_t machine() const { return machine_; }
  std::uint64_t entry_point() const { return entry_point_; }  // 0 if there is none
  std::uint8_t address_size() const { return address_size_; }
  std::endian order() const { return whole_.order(); }
  bool is_relocatable() const { return type_ == ET_REL; }
  const Region& whole() const { return whole_; }
  bool has_lost_sections() const { return has_lost_sections_; }

  std::span<const Section> sections() const { return sections_; }
  std::span<const Segment> segments() const { return segments_; }
  // The first that has bytes, or null. `.debug_x` also finds `.zdebug_x`.
  const Section* find_section(std::string_view name) const;
  const Section* find_section(std::uint32_t type) const;

  // The bytes as a reader needs them: inflated and relocated, when they are first read.
  const Region& contents(const Section& section) const;
  // Those of all sections of this name, joined as a linker would. Empty if there is none.
  // The name must outlive the file.
  const Region& contents(std::string_view name) const;
  // The bytes as they are stored.
  Bytes stored_bytes(const Section& section) const;

  // From this address to the end of what its segment loads from the file. Empty if there is none.
  Bytes loaded_bytes(std::uint64_t address) const;
  // The same by sections, where there are some: relocated, and empty in a debug file.
  Bytes contents_at(std::uint64_t address) const;
  std::optional<std::uint64_t> address_of_offset(std::uint64_t offset) const;

  std::size_t memory_use() const;

 private:
  struct Table {
    std::uint64_t offset = 0;
    std::uint64_t entry_size = 0;
    std::uint64_t count = 0;
  };

  Cursor read_table(const Table& table, std::string_view what) const;
  void read_sections(Table table, std::uint32_t names_index);
  bool try_to_read_sections(const Table& table, std::uint32_t names_index);
  Segment read_segment(Cursor header) const;
  std::uint64_t count_segments(const Table& table) const;
  void read_segments(Table table);
  void place_sections();

  std::string path_;
  Pages pages_;
  Region whole_;
  std::uint16_t type_ = 0;
  std::uint16_t machine_ = 0;
  std::uint8_t address_size_ = 0;
  bool has_lost_sections_ = false;
  std::uint64_t entry_point_ = 0;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;

  mutable std::recursive_mutex mutex_;
  mutable std::map<std::uint32_t, std::unique_ptr<Region>> contents_by_index_;
  mutable std::map<std::string_view, std::unique_ptr<Region>> joined_contents_;
};

}  // namespace dverg::elf
