// BTF, the type format of the Linux kernel and of eBPF: from graphs to bytes and back.
//
// A file is an array of type records, numbered from 1, and a table of strings. Functions, variables
// and their sections are records too. A module's file is *split*: its ids and string offsets go on
// where those of its *base*, the kernel's, end. Nothing in it names the base. A *distilled* base
// holds just the names and sizes that a module uses, so that the module fits other kernels too.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/region.h"
#include "elf/file.h"
#include "types/graph.h"
#include "types/lowering.h"

namespace dverg::btf {

inline constexpr std::string_view section_name = ".BTF";
inline constexpr std::string_view base_section_name = ".BTF.base";

// With BTF's numbers. The kernel refuses `external`, which only objects for the BPF target have.
enum class Linkage : std::uint8_t { static_, global, external };

// A declaration tag.
struct Tag {
  std::string_view text{};
  std::int32_t index = -1;    // of a parameter, or -1 for the whole
  bool is_attribute = false;  // a compiler attribute, which sets the kind flag
};

// A function or a variable. The text is borrowed, and need not be of the graph's pool.
struct Declaration {
  std::string_view name{};
  // A type of the kind `function` makes it a function, and that type's annotations are tags too.
  // Parameters without a name are given one, as the kernel demands.
  TypeId type = no_type;
  Linkage linkage = Linkage::static_;
  // Of a variable. A section's record lists its variables by offset, and ends with the last one.
  // One that is empty or overlaps another is not listed, and is counted.
  std::string_view section{};
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::vector<Tag> tags{};
};

// The bytes of one file, with the start of each record. It never changes. See "file.h".
class File;
using SharedFile = std::shared_ptr<const File>;

// As `Pages::of_file`, but also for the files of /sys/kernel/btf, which cannot be mapped.
Pages load_file(const std::string& path);
// Whether they start as BTF does, in either byte order.
bool may_be_btf(Bytes bytes);
// Each throws `Error`: with an offset for damage, `missing_file` for a split file without a base,
// and `mismatch` for one with a wrong base. A file that is not split ignores the base.
//
// Raw BTF, also in a file that cannot be mapped, or an ELF file with a `.BTF` section.
SharedFile open(const std::string& path, SharedFile base = {});
SharedFile open(const std::string& path, Pages pages, SharedFile base = {});
// These borrow their argument. `.BTF.base`, if the ELF file has it, is used in place of `base`.
SharedFile open(const elf::File& file, SharedFile base = {});
SharedFile open(const Region& bytes, SharedFile base = {});

struct Contents {
  // It has no parent, and may have duplicates. Of the base, it has what the file uses. Its symbols
  // are the declarations, in their order.
  types::Graph graph;
  std::vector<Declaration> declarations;  // their text is of the graph's pool
};
Contents read(const File& file, bool with_declarations = true);

struct WriteOptions {
  std::optional<std::endian> order{};  // by default the base's, or else the graph's
  // What old kernels do not know. Without them, wide enumerators are cut to 32 bits and no enum is
  // marked as signed, floats are integers of their size, and tags are dropped.
  bool enum64 = true;
  bool floats = true;
  bool declaration_tags = true;
  bool type_tags = true;
  bool attributes = true;  // tags that are `is_attribute`
  // Makes the result a split file, without the types and strings that the base has.
  SharedFile base{};
  // The result is split from `Written::distilled_base` instead, which is made of `base`.
  bool distill = false;
  unsigned threads = 0;  // the bytes do not depend on it
};

struct Written {
  std::string bytes{};
  std::string distilled_base{};  // for the section `.BTF.base`
  std::uint64_t records = 0;
  std::uint64_t declarations = 0;
  types::LoweringReport lowered{};
};

// The graph is plain, and all its types are written, but for unused pointers, arrays, qualifiers,
// function types and forwards. Its
// symbols are ignored. Equal declarations are written once. The result has been checked against the
// kernel's rules: a violation throws `Error` (unsupported), which names the type.
Written write(const types::Graph& graph, std::span<const Declaration> declarations,
              const WriteOptions& options = {});

}  // namespace dverg::btf
