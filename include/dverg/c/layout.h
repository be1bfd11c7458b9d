// Where the members of a type lie, and what it wastes, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/types.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// It remembers what it has measured, and is cheap to make. Threads: one at a time.
typedef struct dverg_layouts dverg_layouts;

DVERG_API dverg_error* dverg_layouts_new(const dverg_types* types, dverg_layouts** layouts);
DVERG_API void dverg_layouts_free(dverg_layouts* layouts);

// The types that a name or glob stands for, by name. A definition hides its declarations.
DVERG_API dverg_error* dverg_layouts_find(const dverg_layouts* layouts, const char* pattern,
                                          dverg_type_id** ids, size_t* count);

// Bits count from the first bit of the outermost type, in the target's order.
typedef struct dverg_bit_range {
  uint64_t bit_offset;
  uint64_t bit_size;
} dverg_bit_range;

typedef struct dverg_layout_enumerator {
  dverg_string name;
  dverg_string value;  // in decimal
} dverg_layout_enumerator;

enum dverg_member_role {
  DVERG_ROLE_FIELD,
  DVERG_ROLE_BASE,
  DVERG_ROLE_VIRTUAL_BASE,
  DVERG_ROLE_DISCRIMINANT,
  DVERG_ROLE_VARIANT,
};

enum dverg_alignment_basis {
  DVERG_ALIGNMENT_STATED,   // the debug info gives it
  DVERG_ALIGNMENT_NATURAL,  // what the members ask for
  DVERG_ALIGNMENT_GUESSED,  // a part is packed, incomplete, or has a gap that nothing explains
};

typedef struct dverg_layout dverg_layout;

typedef struct dverg_layout_member {
  dverg_string name;  // empty for a base and for an anonymous struct or union
  dverg_string type;
  dverg_string discriminant;  // what selects a variant; empty for the default one
  // Of a variant, a member whose type has no name, or an expanded one. Otherwise NULL.
  const dverg_layout* inner;
  uint64_t bit_offset;        // DVERG_NONE for a virtual base
  uint64_t bit_size;          // DVERG_NONE for that, and if its type is incomplete
  uint64_t stated_alignment;  // if the source asked for more than its type needs
  dverg_type_id type_id;
  uint8_t role;  // a `dverg_member_role`
  bool is_bit_field;
  bool is_overlaid;  // it is empty, or others lie in its tail padding
  bool is_niche;     // a discriminant that is kept in the unused values of a variant's field
} dverg_layout_member;

struct dverg_layout {
  dverg_string name;
  dverg_string typedef_of;             // what `name` stands for, if it is a typedef
  dverg_string file;                   // of the declaration; empty if not known
  uint64_t size;                       // in bytes; DVERG_NONE if the type is only declared
  uint64_t alignment;                  // or DVERG_NONE
  uint64_t padding_bits;               // unused at the end
  const dverg_layout_member* members;  // by offset
  size_t member_count;
  const dverg_layout_enumerator* enumerators;
  size_t enumerator_count;
  const dverg_bit_range* holes;
  size_t hole_count;
  const dverg_bit_range* opaque;  // space that virtual bases or incomplete members may use
  size_t opaque_count;
  uint32_t line;
  uint8_t kind;             // a `dverg_type_kind`, past typedefs
  uint8_t alignment_basis;  // a `dverg_alignment_basis`
  bool is_packed;
  bool is_partial;  // the debug info has members that cannot be shown
};

enum dverg_layout_view {
  DVERG_LAYOUT_PLAIN,
  DVERG_LAYOUT_EXPANDED,   // every struct that is held by value is opened
  DVERG_LAYOUT_REORDERED,  // in an order that makes it smaller; NULL if none was found
};

// The id is one from `dverg_layouts_find`, a member or a `dverg_waste`.
DVERG_API dverg_error* dverg_layouts_get(dverg_layouts* layouts, dverg_type_id id, uint32_t view,
                                         dverg_layout** layout, size_t layout_size,
                                         size_t member_size);

typedef struct dverg_waste {
  dverg_string name;
  dverg_string file;
  uint32_t line;
  dverg_type_id type_id;
  uint64_t size;
  uint64_t holes;
  uint64_t hole_bits;
  uint64_t padding_bits;
  uint64_t reordered_size;  // DVERG_NONE unless that is smaller
} dverg_waste;

// The structs and unions that have unused bytes, those with most first.
DVERG_API dverg_error* dverg_layouts_waste(dverg_layouts* layouts, bool with_system_types,
                                           dverg_waste** wastes, size_t waste_size, size_t* count);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
