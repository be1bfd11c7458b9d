#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/warnings.h"
#include "elf/code_map.h"

namespace dverg::dwarf {

class File;
class Unit;

// What a skeleton unit says about the file that holds its entries.
struct SplitLink {
  std::string_view path;
  std::string_view directory;
  std::uint64_t id = 0;
};

// What the DWARF of one module needs from outside. All of it may be used from any thread.
class Context {
 public:
  virtual ~Context() = default;

  virtual Arena& arena() const = 0;
  virtual Warnings& warnings() const = 0;
  virtual unsigned threads() const = 0;

  virtual const elf::CodeMap& code() const = 0;
  virtual void map_source_path(std::string& path) const = 0;

  // These two return null for what they cannot find, and leave a warning.
  virtual const File* find_alt_file() const = 0;
  virtual const Unit* find_split_unit(const SplitLink& link) const = 0;
};

}  // namespace dverg::dwarf
