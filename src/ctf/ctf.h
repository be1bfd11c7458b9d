// CTF version 3, the compact type format of GNU binutils: from graphs to bytes and back.
//
// A dictionary is an array of type records, numbered from 1, with tables of variables and symbols
// and one of strings. A child dictionary may also refer to the types of one parent. An archive
// holds several dictionaries by name; the linker puts what all units agree on into its member
// ".ctf", and the rest into children of that.
//
// The codec is one to one. Ids, hidden types, slices, and the parent and unit names survive a round
// trip. What differs afterwards:
// - Symbols come back as variables, then data, then functions, each sorted by name.
// - `void_` is stored as an integer "void" of no bits, and such an integer is read as `void_`.
// - Enums are signed and have no `target`, and arrays are not `is_unbounded`.
// - Function types and their parameters have no names.
// - A slice's `size` is its width, rounded up to a power of two in bytes.
// - A variadic function ends in id 0, so a last parameter that is `no_type` needs `lower`.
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

namespace dverg::ctf {

inline constexpr std::string_view section_name = ".ctf";
// The name of an archive's parent, and the `parent_name` of a child that gives none.
inline constexpr std::string_view default_name = ".ctf";

struct Dictionary {
  std::string name;  // in its archive; otherwise `default_name`
  std::shared_ptr<const types::Graph> graph;
};

struct WriteOptions {
  std::endian order = std::endian::native;
  // A dictionary of at least this many bytes is compressed: 0 for always, empty for never.
  std::optional<std::uint64_t> compress_from{};
  bool gzip = false;     // wraps the whole, which only a file of its own may be
  unsigned threads = 0;  // for compressing; the bytes do not depend on it
};

// The graph's names must be of its own pool. Both throw `Error` (unsupported) if a graph has a
// kind, member or value that CTF cannot hold, such as a member with a `bit_size`: see "lower.h".
// They ignore what does not affect layout: stated alignments, annotations, addresses.
std::string write(const types::Graph& graph, const WriteOptions& options = {});
// Also throws `Error` (invalid_argument) if two have one name or their pointer sizes differ.
std::string write_archive(std::span<const Dictionary> members, const WriteOptions& options = {});

struct ReadOptions {
  // For a child whose parent is not in the same archive. Without it that is an error
  // (missing_file), as the child's ids would dangle.
  std::shared_ptr<const types::Graph> parent{};
  // A bare dictionary does not state its pointer size. By default it is the parent's, else that of
  // the dictionary's `long`, else this machine's.
  std::optional<std::uint8_t> pointer_size{};
};

// Whether they start as a dictionary, an archive or a gzip file does.
bool may_be_ctf(Bytes bytes);

// Each reads one dictionary, an archive, or several of those end to end as gold and lld leave them,
// and returns them in the order stored, children attached to their parents. The graphs borrow
// nothing. Damage throws `Error` with its offset.
std::vector<Dictionary> read(const Region& bytes, const ReadOptions& options = {});  // or gzip
// From the `.ctf` section, with the file's strings, symbols and data model. Throws `Error`
// (not_found) if there is none.
std::vector<Dictionary> read(const elf::File& file, const ReadOptions& options = {});
// Either of the above, as the file's first bytes say.
std::vector<Dictionary> read_file(const std::string& path, const ReadOptions& options = {});

}  // namespace dverg::ctf
