// Where the members of a type lie, what space it wastes, and what changed between two builds.
//
// Ownership: results own their data, and `Layouts` keeps its `Types` alive. Threads: a `Layouts`
// remembers what it has measured, so each thread needs its own. They are cheap to make.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/export.h"
#include "dverg/type_kind.h"

namespace dverg {

class Types;
struct Layout;

// Bits count from the first bit of the outermost type, in the target's order: bit 0 is the least
// significant of byte 0 on a little-endian machine, and the most significant on a big-endian one.
struct BitRange {
  std::uint64_t bit_offset = 0;
  std::uint64_t bit_size = 0;

  std::uint64_t end() const { return bit_offset + bit_size; }
  bool operator==(const BitRange&) const = default;
};

enum class MemberRole : std::uint8_t { field, base, virtual_base, discriminant, variant };

enum class AlignmentBasis : std::uint8_t {
  stated,   // the debug info gives it
  natural,  // what the members ask for: right unless the type is packed without any sign of it
  guessed,  // the type or a part of it is packed, incomplete, or has a gap that nothing explains
};

DVERG_API std::string_view name(MemberRole role);
DVERG_API std::string_view name(AlignmentBasis basis);

struct MemberLayout {
  std::string name{};  // empty for a base and for an anonymous struct or union
  std::string type{};
  TypeId type_id = no_type;
  MemberRole role = MemberRole::field;
  std::optional<std::uint64_t> bit_offset{};  // empty for a virtual base
  // What it takes here; empty if its type is incomplete, and for a virtual base.
  std::optional<std::uint64_t> bit_size{};
  std::uint64_t stated_alignment = 0;  // if the source asked for more than its type needs
  bool is_bit_field = false;
  // It takes less than its type's size: it is empty, or others lie in its tail padding.
  bool is_overlaid = false;
  bool is_niche = false;  // a discriminant that is kept in the unused values of a variant's field
  // What selects a variant. Empty for the one that all other values select.
  std::string discriminant{};
  // Of a variant, a member whose type has no name, or an expanded one.
  std::shared_ptr<const Layout> inner{};
};

struct Enumerator {
  std::string name;
  std::string value;  // in decimal
};

struct Layout {
  std::string name{};
  TypeKind kind = TypeKind::unknown;  // past typedefs; of an incomplete type, what it declares
  std::string typedef_of{};           // what `name` stands for, if it is a typedef
  std::string file{};                 // of the declaration; empty if not known
  std::uint32_t line = 0;
  std::optional<std::uint64_t> size{};  // in bytes; empty if the type is only declared
  std::optional<std::uint64_t> alignment{};
  AlignmentBasis alignment_basis = AlignmentBasis::guessed;
  bool is_packed = false;
  bool is_partial = false;  // the debug info has members that cannot be shown

  std::vector<MemberLayout> members{};  // by offset
  std::vector<Enumerator> enumerators{};
  std::vector<BitRange> holes{};
  std::uint64_t padding_bits = 0;  // unused at the end
  // Space that virtual bases or incomplete members may use.
  std::vector<BitRange> opaque{};
  bool opaque_is_virtual_bases = false;  // all of it, with their padding
};

struct Reordering {
  std::optional<Layout> smaller{};
  // Why no order was looked for, as in "it is packed". Empty if one was.
  std::string_view obstacle{};
};

struct Waste {
  std::string name{};
  std::string file{};
  std::uint32_t line = 0;
  TypeId type_id = no_type;
  std::uint64_t size = 0;
  // These three include what lies in members whose struct has no name.
  std::uint64_t holes = 0;
  std::uint64_t hole_bits = 0;
  std::uint64_t padding_bits = 0;
  std::optional<std::uint64_t> reordered_size{};  // if that is smaller
};

// One way in which a type differs. Either side is empty where the subject is missing.
struct Difference {
  enum class Subject : std::uint8_t {
    size,
    alignment,
    type,      // what a typedef stands for, or the kind
    member,    // its place or type
    contents,  // of a member's type, which has a `TypeChange` of its own
    enumerator,
  };
  struct Side {
    std::string text{};  // a number, or a type
    std::optional<std::uint64_t> bit_offset{};
    std::optional<std::uint64_t> bit_size{};
  };

  Subject subject = Subject::member;
  std::string name{};  // an enumerator, or the path of a member
  std::optional<Side> before{};
  std::optional<Side> after{};
};

struct TypeChange {
  enum class Kind : std::uint8_t { changed, added, removed };

  std::string name{};  // with its keyword
  Kind kind = Kind::changed;
  std::string file{};
  std::uint32_t line = 0;
  std::vector<Difference> differences{};
};

DVERG_API std::string_view name(Difference::Subject subject);
DVERG_API std::string_view name(TypeChange::Kind kind);

class DVERG_API Layouts {
 public:
  explicit Layouts(const Types& types);
  Layouts(Layouts&&) noexcept;
  Layouts& operator=(Layouts&&) noexcept;
  ~Layouts();

  // The types that a name or glob of `TypeOptions::only` stands for, by name. A name that is
  // complete hides those that it only ends, and a definition hides its declarations.
  std::vector<TypeId> find(std::string_view pattern) const;
  // At most three names that were perhaps meant.
  std::vector<std::string> near_names(std::string_view pattern) const;

  // These two take an id from `find`, `MemberLayout` or `Waste`. They throw `Error` for any other,
  // and for a type that nests beyond the limits. `expand` opens every struct that is held by value.
  Layout layout(TypeId id, bool expand = false);
  // An order of the fields that makes a struct smaller. Bases, the vtable pointer and a flexible
  // array stay where they are. The size is an upper bound if a part's alignment is only guessed.
  Reordering reorder(TypeId id);

  // The structs and unions that have unused bytes, those with most first.
  std::vector<Waste> waste(bool with_system_types = false);

  // What differs in `after`, by name: in the types that the patterns match and all that those hold
  // by value, or without patterns in all types. Typedefs and qualifiers make no difference, nor
  // does a type that one side only declares. If just one side is from CTF, only what CTF can say is
  // compared. `with_system_types` also lists those system types that only one side has.
  // What a side with `Types::damaged_units` lacks is not listed.
  std::vector<TypeChange> changes_to(Layouts& after, std::span<const std::string> patterns = {},
                                     bool with_system_types = false);

 private:
  struct DVERG_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg
