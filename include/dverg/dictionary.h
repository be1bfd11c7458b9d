// Builds, copies, queries and writes CTF dictionaries of C types. See docs/builder.md.
//
// Ownership: a `Dictionary` owns its types and can only be moved. A child keeps its parent's types
// alive. Views stay valid while the dictionary lives, through any change.
// Threads: one thread at a time may use a dictionary, its parent, and that parent's other children.
// Errors: a call that is refused throws `DictionaryError`, and changes nothing. Reading and writing
// throw `Error`. Absence is an empty optional.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/dictionary_parts.h"
#include "dverg/export.h"

namespace dverg {

class Dictionary;
class Types;
struct ArchiveMember;
namespace types {
class Builder;
}

struct DictionaryOpenOptions {
  // Of an archive. By default ".ctf", or failing that the first.
  std::string member{};
  // For a child whose parent is not in the same archive.
  Dictionary* parent = nullptr;
  // A bare dictionary does not state it. By default the parent's, else the size of its `long`.
  std::optional<std::uint8_t> pointer_size{};
};

class DVERG_API Dictionary {
 public:
  explicit Dictionary(TargetModel model = {});
  // It sees all of the parent's types, and may reuse their names.
  static Dictionary child_of(Dictionary& parent);
  // A raw dictionary or archive, gzipped or not, or the `.ctf` section of an ELF file.
  static Dictionary open(const std::string& path, const DictionaryOpenOptions& options = {});
  static Dictionary from_bytes(std::string_view bytes, const DictionaryOpenOptions& options = {});
  // A program's types, lowered to what CTF can say. `lowered` receives what that changed.
  static Dictionary from_types(const Types& source, LoweringCounts* lowered = nullptr);

  Dictionary(Dictionary&&) = default;
  Dictionary& operator=(Dictionary&&) = default;

  TargetModel model() const;
  bool is_child() const;
  std::string unit_name() const;
  std::string parent_name() const;
  void set_unit_name(std::string_view name);
  void set_parent_name(std::string_view name);  // of a child

  // Adding types. Ids count up from 1, with the top bit set in a child. `no_type` may stand for any
  // type that cannot be represented.

  // These three return the root type of the name if it is already there, and of a fitting kind.
  TypeId add_void();
  TypeId add_unknown(std::string_view name = {}, Visibility visibility = Visibility::root);
  TypeId add_forward(TypeKind tag, std::string_view name, Visibility visibility = Visibility::root);

  TypeId add_integer(std::string_view name, const IntegerEncoding& encoding,
                     Visibility visibility = Visibility::root);
  TypeId add_float(std::string_view name, std::uint32_t size, FloatFormat format,
                   Visibility visibility = Visibility::root);
  TypeId add_typedef(std::string_view name, TypeId target,
                     Visibility visibility = Visibility::root);
  TypeId add_pointer(TypeId target);
  TypeId add_const(TypeId target);
  TypeId add_volatile(TypeId target);
  TypeId add_restrict(TypeId target);
  TypeId add_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset = 0);
  TypeId add_array(const ArrayInfo& array);
  void set_array(TypeId id, const ArrayInfo& array);
  TypeId add_function(const FunctionInfo& function);

  // A root forward of the same tag and name becomes the definition, and keeps its id. A stated size
  // never changes; without one, the size follows the members, tail padding included.
  TypeId add_struct(std::string_view name = {}, std::optional<std::uint64_t> size = {},
                    Visibility visibility = Visibility::root);
  TypeId add_union(std::string_view name = {}, std::optional<std::uint64_t> size = {},
                   Visibility visibility = Visibility::root);
  TypeId add_enum(std::string_view name = {}, std::uint32_t size = 4,
                  Visibility visibility = Visibility::root);

  // Without an offset, they go where the C compiler would put them. A bit-field with no name only
  // takes room, and may have no bits.
  void add_member(TypeId record, std::string_view name, TypeId type,
                  std::optional<std::uint64_t> bit_offset = {});
  void add_bit_field(TypeId record, std::string_view name, TypeId type, std::uint32_t bit_size,
                     std::optional<std::uint64_t> bit_offset = {});
  void add_enumerator(TypeId enumeration, std::string_view name, std::int64_t value);

  void add_variable(std::string_view name, TypeId type);
  void add_data_symbol(std::string_view name, TypeId type);
  void add_function_symbol(std::string_view name, TypeId type);

  // Copies the type and all that it needs, reusing what is here, and returns its id here.
  TypeId copy(const Dictionary& source, TypeId id);

  // Going back. Creating or opening a dictionary is its first commit.

  Snapshot snapshot();
  // Restores exactly that state. The snapshot stays valid; later ones do not.
  void rollback(Snapshot snapshot);
  void commit();   // ends all snapshots
  void discard();  // goes back to the last commit

  // Looking up. A child also searches its parent.

  // By C name: "unsigned long", "struct node *", "const char * const *".
  std::optional<TypeId> find(std::string_view c_name) const;
  std::optional<TypeId> pointer_to(TypeId id) const;
  bool has(TypeId id) const;
  // Its own types, hidden ones too, in order.
  std::vector<TypeId> types() const;

  TypeKind kind(TypeId id) const;
  TypeKind forwarded_kind(TypeId id) const;  // the tag of a forward; otherwise as `kind`
  Visibility visibility(TypeId id) const;
  std::string_view name(TypeId id) const;  // "node"
  std::string spell(TypeId id) const;      // "struct node *[3]"
  // Of a pointer, qualifier, typedef or slice.
  std::optional<TypeId> target(TypeId id) const;
  // Past typedefs and qualifiers, as all of the following look.
  TypeId resolve(TypeId id) const;
  // In bytes. Empty for void, functions, forwards and placeholders.
  std::optional<std::uint64_t> size(TypeId id) const;
  std::optional<std::uint64_t> alignment(TypeId id) const;

  // Of an integer, or a slice of one or of an enum.
  std::optional<IntegerEncoding> integer_encoding(TypeId id) const;
  std::optional<FloatFormat> float_format(TypeId id) const;
  ArrayInfo array(TypeId id) const;
  FunctionInfo function(TypeId id) const;
  std::vector<MemberInfo> members(TypeId record) const;
  // Also within unnamed members; the offset is from the start of `record`.
  std::optional<MemberInfo> find_member(TypeId record, std::string_view name) const;
  std::vector<EnumeratorInfo> enumerators(TypeId enumeration) const;
  std::optional<std::int64_t> find_enumerator(TypeId enumeration, std::string_view name) const;

  std::optional<TypeId> find_variable(std::string_view name) const;
  std::optional<TypeId> find_symbol(std::string_view name) const;
  std::vector<TypedSymbol> symbols() const;  // its own, variables too

  // Writing. Every type keeps its id.

  std::string to_bytes(const DictionaryWriteOptions& options = {}) const;
  // A failed write leaves the old file whole.
  void write(const std::string& path, const DictionaryWriteOptions& options = {}) const;
  // At the descriptor's position. It stays open.
  void write(int descriptor, const DictionaryWriteOptions& options = {}) const;

  // For the library's own use.
  explicit Dictionary(std::shared_ptr<types::Builder> state) : state_(std::move(state)) {}
  const std::shared_ptr<types::Builder>& state() const { return state_; }

 private:
  std::shared_ptr<types::Builder> state_;
};

struct ArchiveMember {
  std::string name;  // ".ctf" for the parent, unless its children name another
  Dictionary dictionary;
};

// Several dictionaries by name. A bare dictionary is read as an archive of one.
struct DVERG_API DictionaryArchive {
  // Children are attached to their parents. `options.member` is ignored.
  static DictionaryArchive open(const std::string& path, const DictionaryOpenOptions& options = {});
  static DictionaryArchive from_bytes(std::string_view bytes,
                                      const DictionaryOpenOptions& options = {});

  // As those of `Dictionary`.
  std::string to_bytes(const DictionaryWriteOptions& options = {}) const;
  void write(const std::string& path, const DictionaryWriteOptions& options = {}) const;
  void write(int descriptor, const DictionaryWriteOptions& options = {}) const;

  std::vector<ArchiveMember> members{};
};

}  // namespace dverg
