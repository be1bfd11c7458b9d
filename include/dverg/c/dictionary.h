// Builds, copies, queries and writes CTF dictionaries, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/types.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// A call that is refused changes nothing. Names in the caller's structs are valid while the
// dictionary lives, through any change. Threads: one at a time may use a dictionary, its parent,
// and that parent's other children.
typedef struct dverg_dictionary dverg_dictionary;

// Why a dictionary refused a call. The error's code is DVERG_ERROR_INVALID_ARGUMENT.
enum dverg_refusal {
  DVERG_REFUSAL_BAD_ID = 1,
  DVERG_REFUSAL_NO_NAME,
  DVERG_REFUSAL_BAD_NAME,
  DVERG_REFUSAL_DUPLICATE_TYPE,
  DVERG_REFUSAL_DUPLICATE_MEMBER,
  DVERG_REFUSAL_DUPLICATE_ENUMERATOR,
  DVERG_REFUSAL_DUPLICATE_SYMBOL,
  DVERG_REFUSAL_NOT_RECORD,
  DVERG_REFUSAL_NOT_ENUM,
  DVERG_REFUSAL_NOT_ARRAY,
  DVERG_REFUSAL_NOT_FUNCTION,
  DVERG_REFUSAL_NOT_TAG,         // the kind is not struct, union or enum
  DVERG_REFUSAL_NOT_SCALAR,      // bits can only be taken of an integer, float or enum
  DVERG_REFUSAL_NOT_OBJECT,      // void or a function, where data is needed
  DVERG_REFUSAL_INCOMPLETE,      // the type's size or alignment is needed, and it has none
  DVERG_REFUSAL_BAD_ENCODING,    // a size, width or format that the type cannot have
  DVERG_REFUSAL_SLICE_OVERFLOW,  // the bits lie outside their type, or past CTF's 255
  DVERG_REFUSAL_VALUE_OVERFLOW,  // the enumerator does not fit
  DVERG_REFUSAL_MISPLACED,       // the member starts within a byte, or before its struct
  DVERG_REFUSAL_OUTSIDE,         // the member ends past the stated size
  DVERG_REFUSAL_TOO_LARGE,
  DVERG_REFUSAL_CYCLE,      // the type would contain itself
  DVERG_REFUSAL_IN_USE,     // another type was laid out around this one, so it cannot change
  DVERG_REFUSAL_IN_PARENT,  // a child cannot change its parent's type
  DVERG_REFUSAL_NOT_CHILD,
  DVERG_REFUSAL_PARENT_IS_CHILD,
  DVERG_REFUSAL_HAS_CHILDREN,  // a parent cannot go back while a child may refer to its types
  DVERG_REFUSAL_STALE_SNAPSHOT,
  DVERG_REFUSAL_MODEL_MISMATCH,  // the dictionaries' pointer sizes differ
  DVERG_REFUSAL_CONFLICT,        // the copied type differs from the one of its name
  DVERG_REFUSAL_NO_SUCH_MEMBER,  // the archive has no dictionary of that name
  DVERG_REFUSAL_WRONG_PARENT,
};

// `pointer_size` is 4 or 8. `machine` is ELF's number; 0 means x86-64, or i386 with pointers of 4.
DVERG_API dverg_error* dverg_dictionary_new(uint8_t pointer_size, uint16_t machine,
                                            dverg_dictionary** dictionary);
// It sees all of the parent's types, and may reuse their names.
DVERG_API dverg_error* dverg_dictionary_new_child(dverg_dictionary* parent,
                                                  dverg_dictionary** child);
// A program's types, lowered to what CTF can say. `lowered` gets what that changed; it and `count`
// may both be NULL.
DVERG_API dverg_error* dverg_dictionary_from_types(const dverg_types* types,
                                                   dverg_dictionary** dictionary,
                                                   dverg_lowered** lowered, size_t* count);
DVERG_API void dverg_dictionary_free(dverg_dictionary* dictionary);

// Each pointer may be NULL.
typedef struct dverg_dictionary_options {
  const char* member;        // of an archive; by default ".ctf", or failing that the first
  dverg_dictionary* parent;  // for a child whose parent is not in the same archive
  size_t pointer_size;       // by default the parent's, else the size of its `long`
} dverg_dictionary_options;

// A raw dictionary or archive, gzipped or not, or the .ctf section of an ELF file.
DVERG_API dverg_error* dverg_dictionary_open(const char* path,
                                             const dverg_dictionary_options* options,
                                             size_t options_size, dverg_dictionary** dictionary);
DVERG_API dverg_error* dverg_dictionary_from_bytes(const void* bytes, size_t size,
                                                   const dverg_dictionary_options* options,
                                                   size_t options_size,
                                                   dverg_dictionary** dictionary);

typedef struct dverg_dictionary_info {
  dverg_string unit_name;
  dverg_string parent_name;
  uint16_t machine;
  uint8_t pointer_size;
  bool is_child;
} dverg_dictionary_info;

DVERG_API dverg_error* dverg_dictionary_describe(const dverg_dictionary* dictionary,
                                                 dverg_dictionary_info** info, size_t info_size);
DVERG_API dverg_error* dverg_dictionary_set_unit_name(dverg_dictionary* dictionary,
                                                      const char* name);
DVERG_API dverg_error* dverg_dictionary_set_parent_name(dverg_dictionary* child, const char* name);

// Adding types. Ids count up from 1. A name of NULL is the same as "".

// Only root types are found by name, and each name has at most one. Hidden ones may share names.
enum dverg_visibility { DVERG_TYPE_ROOT, DVERG_TYPE_HIDDEN };

enum dverg_integer_flag {
  DVERG_INTEGER_SIGNED = 1,
  DVERG_INTEGER_CHAR = 2,
  DVERG_INTEGER_BOOL = 4,
};

typedef struct dverg_integer {
  uint32_t size;      // in bytes
  uint32_t flags;     // of `dverg_integer_flag`
  uint32_t bit_size;  // of the value; by default all. A member of a narrower type is a bit-field
  uint32_t bit_offset;
} dverg_integer;

enum dverg_float_format {
  DVERG_FLOAT_NONE,
  DVERG_FLOAT_SINGLE,
  DVERG_FLOAT_DOUBLE,
  DVERG_FLOAT_COMPLEX,
  DVERG_FLOAT_DOUBLE_COMPLEX,
  DVERG_FLOAT_LONG_DOUBLE_COMPLEX,
  DVERG_FLOAT_LONG_DOUBLE,
  DVERG_FLOAT_INTERVAL,
  DVERG_FLOAT_DOUBLE_INTERVAL,
  DVERG_FLOAT_LONG_DOUBLE_INTERVAL,
  DVERG_FLOAT_IMAGINARY,
  DVERG_FLOAT_DOUBLE_IMAGINARY,
  DVERG_FLOAT_LONG_DOUBLE_IMAGINARY,
};

typedef struct dverg_array {
  uint64_t count;  // 0 for a flexible array
  dverg_type_id element;
  dverg_type_id index;
} dverg_array;

// These three give the root type of the name if it is already there, and of a fitting kind.
DVERG_API dverg_error* dverg_dictionary_add_void(dverg_dictionary* dictionary, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_unknown(dverg_dictionary* dictionary, const char* name,
                                                    uint32_t visibility, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_forward(dverg_dictionary* dictionary, uint32_t kind,
                                                    const char* name, uint32_t visibility,
                                                    dverg_type_id* id);

DVERG_API dverg_error* dverg_dictionary_add_integer(dverg_dictionary* dictionary, const char* name,
                                                    const dverg_integer* integer,
                                                    size_t integer_size, uint32_t visibility,
                                                    dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_float(dverg_dictionary* dictionary, const char* name,
                                                  uint32_t size, uint32_t format,
                                                  uint32_t visibility, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_typedef(dverg_dictionary* dictionary, const char* name,
                                                    dverg_type_id target, uint32_t visibility,
                                                    dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_pointer(dverg_dictionary* dictionary,
                                                    dverg_type_id target, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_const(dverg_dictionary* dictionary,
                                                  dverg_type_id target, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_volatile(dverg_dictionary* dictionary,
                                                     dverg_type_id target, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_restrict(dverg_dictionary* dictionary,
                                                     dverg_type_id target, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_slice(dverg_dictionary* dictionary, dverg_type_id base,
                                                  uint32_t bit_size, uint32_t bit_offset,
                                                  dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_array(dverg_dictionary* dictionary,
                                                  const dverg_array* array, size_t array_size,
                                                  dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_set_array(dverg_dictionary* dictionary, dverg_type_id id,
                                                  const dverg_array* array, size_t array_size);
DVERG_API dverg_error* dverg_dictionary_add_function(dverg_dictionary* dictionary,
                                                     dverg_type_id result,
                                                     const dverg_type_id* parameters,
                                                     size_t parameter_count, bool is_variadic,
                                                     dverg_type_id* id);

// A root forward of the same tag and name becomes the definition, and keeps its id. With a size of
// DVERG_NONE, the size follows the members, tail padding included.
DVERG_API dverg_error* dverg_dictionary_add_struct(dverg_dictionary* dictionary, const char* name,
                                                   uint64_t size, uint32_t visibility,
                                                   dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_union(dverg_dictionary* dictionary, const char* name,
                                                  uint64_t size, uint32_t visibility,
                                                  dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_add_enum(dverg_dictionary* dictionary, const char* name,
                                                 uint32_t size, uint32_t visibility,
                                                 dverg_type_id* id);

// With an offset of DVERG_NONE, they go where the C compiler would put them.
DVERG_API dverg_error* dverg_dictionary_add_member(dverg_dictionary* dictionary,
                                                   dverg_type_id record, const char* name,
                                                   dverg_type_id type, uint64_t bit_offset);
DVERG_API dverg_error* dverg_dictionary_add_bit_field(dverg_dictionary* dictionary,
                                                      dverg_type_id record, const char* name,
                                                      dverg_type_id type, uint32_t bit_size,
                                                      uint64_t bit_offset);
DVERG_API dverg_error* dverg_dictionary_add_enumerator(dverg_dictionary* dictionary,
                                                       dverg_type_id enumeration, const char* name,
                                                       int64_t value);

// A variable need not be in any symbol table. Data and function symbols share one name space.
enum dverg_symbol_kind { DVERG_SYMBOL_VARIABLE, DVERG_SYMBOL_DATA, DVERG_SYMBOL_FUNCTION };

DVERG_API dverg_error* dverg_dictionary_add_symbol(dverg_dictionary* dictionary, uint32_t kind,
                                                   const char* name, dverg_type_id type);
// Copies the type and all that it needs, reusing what is here, and gives its id here.
DVERG_API dverg_error* dverg_dictionary_copy(dverg_dictionary* dictionary,
                                             const dverg_dictionary* source, dverg_type_id type,
                                             dverg_type_id* id);

// Going back. Creating or opening a dictionary is its first commit.

typedef struct dverg_snapshot {
  uint64_t opaque[2];
} dverg_snapshot;

DVERG_API dverg_error* dverg_dictionary_snapshot(dverg_dictionary* dictionary,
                                                 dverg_snapshot* snapshot);
// The snapshot stays valid; later ones do not.
DVERG_API dverg_error* dverg_dictionary_rollback(dverg_dictionary* dictionary,
                                                 const dverg_snapshot* snapshot);
DVERG_API dverg_error* dverg_dictionary_commit(dverg_dictionary* dictionary);
DVERG_API dverg_error* dverg_dictionary_discard(dverg_dictionary* dictionary);

// Looking up. A child also searches its parent. What is not there is DVERG_ERROR_NOT_FOUND.

// By C name: "unsigned long", "struct node *".
DVERG_API dverg_error* dverg_dictionary_find(const dverg_dictionary* dictionary, const char* name,
                                             dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_find_pointer(const dverg_dictionary* dictionary,
                                                     dverg_type_id target, dverg_type_id* id);
DVERG_API dverg_error* dverg_dictionary_find_variable(const dverg_dictionary* dictionary,
                                                      const char* name, dverg_type_id* type);
DVERG_API dverg_error* dverg_dictionary_find_symbol(const dverg_dictionary* dictionary,
                                                    const char* name, dverg_type_id* type);
// Its own types, hidden ones too, in order.
DVERG_API dverg_error* dverg_dictionary_types(const dverg_dictionary* dictionary,
                                              dverg_type_id** ids, size_t* count);

typedef struct dverg_type {
  dverg_string name;       // "node"
  uint64_t size;           // in bytes; DVERG_NONE for void, functions, forwards and placeholders
  uint64_t alignment;      // the same
  dverg_type_id target;    // of a pointer, qualifier, typedef or slice; otherwise 0
  dverg_type_id resolved;  // past typedefs and qualifiers
  uint8_t kind;            // a `dverg_type_kind`
  uint8_t forwarded_kind;  // the tag of a forward; otherwise as `kind`
  uint8_t visibility;      // a `dverg_visibility`
  uint8_t float_format;    // a `dverg_float_format`
} dverg_type;

DVERG_API dverg_error* dverg_dictionary_get(const dverg_dictionary* dictionary, dverg_type_id id,
                                            dverg_type* type, size_t type_size);
// "struct node *[3]". It ends in NUL.
DVERG_API dverg_error* dverg_dictionary_spell(const dverg_dictionary* dictionary, dverg_type_id id,
                                              char** spelling);

// The following look past typedefs and qualifiers.

// Of an integer, or a slice of one or of an enum.
DVERG_API dverg_error* dverg_dictionary_integer(const dverg_dictionary* dictionary,
                                                dverg_type_id id, dverg_integer* integer,
                                                size_t integer_size);
DVERG_API dverg_error* dverg_dictionary_array(const dverg_dictionary* dictionary, dverg_type_id id,
                                              dverg_array* array, size_t array_size);

typedef struct dverg_function {
  const dverg_type_id* parameters;
  size_t parameter_count;
  dverg_type_id result;
  bool is_variadic;
} dverg_function;

DVERG_API dverg_error* dverg_dictionary_function(const dverg_dictionary* dictionary,
                                                 dverg_type_id id, dverg_function** function,
                                                 size_t function_size);

typedef struct dverg_member {
  dverg_string name;
  uint64_t bit_offset;
  uint32_t bit_size;   // 0 unless it is a bit-field
  dverg_type_id type;  // of a bit-field, the declared one and not the slice
} dverg_member;

DVERG_API dverg_error* dverg_dictionary_members(const dverg_dictionary* dictionary,
                                                dverg_type_id record, dverg_member** members,
                                                size_t member_size, size_t* count);
// Also within unnamed members; the offset is from the start of `record`.
DVERG_API dverg_error* dverg_dictionary_find_member(const dverg_dictionary* dictionary,
                                                    dverg_type_id record, const char* name,
                                                    dverg_member* member, size_t member_size);

typedef struct dverg_enumerator {
  dverg_string name;
  int64_t value;
} dverg_enumerator;

DVERG_API dverg_error* dverg_dictionary_enumerators(const dverg_dictionary* dictionary,
                                                    dverg_type_id enumeration,
                                                    dverg_enumerator** enumerators,
                                                    size_t enumerator_size, size_t* count);
DVERG_API dverg_error* dverg_dictionary_find_enumerator(const dverg_dictionary* dictionary,
                                                        dverg_type_id enumeration, const char* name,
                                                        int64_t* value);

typedef struct dverg_typed_symbol {
  dverg_string name;
  dverg_type_id type;
  uint32_t kind;  // a `dverg_symbol_kind`
} dverg_typed_symbol;

// Its own, variables too.
DVERG_API dverg_error* dverg_dictionary_symbols(const dverg_dictionary* dictionary,
                                                dverg_typed_symbol** symbols, size_t symbol_size,
                                                size_t* count);

// Writing. Every type keeps its id. A failed write leaves the old file whole.

DVERG_API dverg_error* dverg_dictionary_write(const dverg_dictionary* dictionary, const char* path,
                                              const dverg_write_options* options,
                                              size_t options_size);
DVERG_API dverg_error* dverg_dictionary_to_bytes(const dverg_dictionary* dictionary,
                                                 const dverg_write_options* options,
                                                 size_t options_size, char** bytes, size_t* size);

// Several dictionaries by name. The parent's is ".ctf", unless its children name another.
typedef struct dverg_archive_member {
  const char* name;
  dverg_dictionary* dictionary;
} dverg_archive_member;

// Children are attached to their parents. A bare dictionary is an archive of one. The array owns
// the dictionaries: `dverg_free` frees them too.
DVERG_API dverg_error* dverg_archive_open(const char* path, const dverg_dictionary_options* options,
                                          size_t options_size, dverg_archive_member** members,
                                          size_t* count);
DVERG_API dverg_error* dverg_archive_write(const dverg_archive_member* members, size_t count,
                                           const char* path, const dverg_write_options* options,
                                           size_t options_size);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
