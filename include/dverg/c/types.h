// Reads and converts the types of DWARF, CTF and BTF, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// 0 stands for a type that is not known. The types of a child dictionary have the top bit set.
typedef uint32_t dverg_type_id;

enum dverg_type_kind {
  DVERG_KIND_UNKNOWN,  // a placeholder for one that cannot be represented
  DVERG_KIND_VOID,
  DVERG_KIND_INTEGER,
  DVERG_KIND_FLOATING,
  DVERG_KIND_POINTER,
  DVERG_KIND_REFERENCE,
  DVERG_KIND_RVALUE_REFERENCE,
  DVERG_KIND_MEMBER_POINTER,
  DVERG_KIND_ARRAY,
  DVERG_KIND_FUNCTION,
  DVERG_KIND_STRUCT,
  DVERG_KIND_UNION,
  DVERG_KIND_ENUM,
  DVERG_KIND_FORWARD,  // a struct, union or enum that is only declared
  DVERG_KIND_TYPEDEF,
  DVERG_KIND_CONST,
  DVERG_KIND_VOLATILE,
  DVERG_KIND_RESTRICT,
  DVERG_KIND_ATOMIC,
  DVERG_KIND_SLICE,     // some bits of an integer, float or enum: how CTF spells a bit-field
  DVERG_KIND_TYPE_TAG,  // __attribute__((btf_type_tag("name")))
};

// "struct", "pointer", ...: static text. Empty for a number that is none.
DVERG_API dverg_string dverg_type_kind_name(uint32_t kind);

enum dverg_type_format {
  DVERG_FORMAT_ANY,  // DWARF, as it says most, or else whatever the file has
  DVERG_FORMAT_DWARF,
  DVERG_FORMAT_CTF,
  DVERG_FORMAT_BTF,
  DVERG_FORMAT_C,  // a header, which can only be written
};

enum dverg_types_flag {
  DVERG_TYPES_NO_SYMBOLS = 1,  // do not read the types of functions and variables
};

// Each pointer may be NULL.
typedef struct dverg_types_options {
  // Names or globs, such as "struct sock" and "std::vector<*>". If there are any, only the types
  // that they match, with all that those hold by value, need be read, which is much quicker.
  const char* const* only;
  size_t only_count;
  const char* base;  // of split BTF, such as a kernel module's: raw BTF or an ELF file
  uint32_t format;   // a `dverg_type_format`
  uint32_t flags;    // of `dverg_types_flag`
} dverg_types_options;

// The types of a program, without duplicates. It never changes. Threads: any, at any time.
typedef struct dverg_types dverg_types;

// An ELF file, raw BTF, or CTF by itself. Both fail if there are no types.
DVERG_API dverg_error* dverg_types_open(const char* path, const dverg_types_options* options,
                                        size_t options_size, dverg_types** types);
DVERG_API dverg_error* dverg_types_of_module(const dverg_module* module,
                                             const dverg_types_options* options,
                                             size_t options_size, dverg_types** types);
DVERG_API void dverg_types_free(dverg_types* types);

// The `dverg_type_format` that they were read from.
DVERG_API dverg_error* dverg_types_format(const dverg_types* types, uint32_t* format);
// Their ids run from 1 to this.
DVERG_API dverg_error* dverg_types_count(const dverg_types* types, dverg_type_id* count);
DVERG_API dverg_error* dverg_types_take_warnings(const dverg_types* types, dverg_warning** warnings,
                                                 size_t warning_size, size_t* count);

typedef struct dverg_type_summary {
  dverg_string name;      // empty if it has none
  dverg_string spelling;  // "struct node", "const char *"
  uint64_t size;          // in bytes; DVERG_NONE if it is incomplete
  uint32_t kind;          // a `dverg_type_kind`
} dverg_type_summary;

// One summary for each id.
DVERG_API dverg_error* dverg_types_summarize(const dverg_types* types, const dverg_type_id* ids,
                                             size_t count, dverg_type_summary** summaries,
                                             size_t summary_size);

enum dverg_byte_order {
  DVERG_ORDER_DEFAULT,  // when converting, the input's; for a dictionary, this machine's
  DVERG_ORDER_LITTLE,
  DVERG_ORDER_BIG,
};

enum dverg_compression {
  DVERG_COMPRESS_DEFAULT,  // when converting, from 4096 bytes; for a dictionary, never
  DVERG_COMPRESS_NEVER,
  DVERG_COMPRESS_FROM_SIZE,  // a dictionary of at least `compress_from` bytes
};

enum dverg_write_flag {
  DVERG_WRITE_GZIP = 1,  // wraps the whole, which then cannot be embedded
};

// A field for another format than the one that is written has no effect.
typedef struct dverg_write_options {
  const char* base;  // BTF: raw BTF or an ELF file, from which the result is split; may be NULL
  uint64_t compress_from;  // CTF
  uint32_t compression;    // CTF: a `dverg_compression`
  uint32_t flags;          // CTF: of `dverg_write_flag`
  uint32_t order;          // CTF and BTF: a `dverg_byte_order`
  uint32_t threads;        // converting to CTF: the most that it may use
} dverg_write_options;

// What a format cannot say. Sizes and offsets stay true.
typedef struct dverg_lowered {
  uint64_t count;
  dverg_string what;  // reads on from the count: "references became pointers"
} dverg_lowered;

typedef struct dverg_converted {
  dverg_string bytes;
  uint64_t types;
  uint64_t symbols;
  uint64_t dictionaries;  // of CTF; more than one make an archive
  const dverg_lowered* lowered;
  size_t lowered_count;
} dverg_converted;

// To CTF, BTF or C. Several inputs are linked.
DVERG_API dverg_error* dverg_types_convert(dverg_types* const* inputs, size_t count,
                                           uint32_t format, const dverg_write_options* options,
                                           size_t options_size, dverg_converted** converted,
                                           size_t converted_size);
// Adds or replaces the section .ctf or .BTF of an ELF file. After a failure the file is unchanged.
DVERG_API dverg_error* dverg_embed_types(const char* path, uint32_t format, const void* bytes,
                                         size_t size);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
