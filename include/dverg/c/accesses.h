// The field that each memory access of x86-64 code touches, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// Threads: any, at any time.
typedef struct dverg_accesses dverg_accesses;

// Fails if the module is of another machine, or is a debug file, which has no code.
DVERG_API dverg_error* dverg_accesses_new(const dverg_module* module, dverg_accesses** accesses);
DVERG_API void dverg_accesses_free(dverg_accesses* accesses);

enum dverg_access_kind {
  DVERG_ACCESS_FIELD,     // of a struct, union or class; or what a pointer to a scalar points to
  DVERG_ACCESS_VARIABLE,  // a global or local that is a scalar, or an array of them
  DVERG_ACCESS_STACK,     // a spill, a saved register, an argument, a temporary, the canary
  DVERG_ACCESS_CONSTANT,  // a literal
  DVERG_ACCESS_LINKAGE,   // the global offset table, a vtable, a jump table
  DVERG_ACCESS_UNKNOWN,
};

// Of an answer, its weakest step; they weaken down the list. Of an unknown access, the reason.
enum dverg_evidence {
  DVERG_EVIDENCE_ADDRESS,     // the address itself says what lies there
  DVERG_EVIDENCE_DEBUG_INFO,  // a variable of that type is in the register
  DVERG_EVIDENCE_FLOW,        // loads, copies and sums lead here from something of known type
  DVERG_EVIDENCE_CALL,        // a function returned it
  DVERG_EVIDENCE_USE,         // it is later stored, passed, returned or named as that type
  DVERG_EVIDENCE_CONTAINER,   // it points before a member that only one type has there
  DVERG_EVIDENCE_MERGE,       // some of the paths here give it that type, and the others none
  DVERG_EVIDENCE_UNTYPED,     // nothing says what the pointer points to
  DVERG_EVIDENCE_CONFLICT,    // two things do, and they disagree
  DVERG_EVIDENCE_OUTSIDE,     // the access does not fit the type that the pointer has
};

// Why an address has no access.
enum dverg_absence {
  DVERG_ABSENCE_NONE,
  DVERG_ABSENCE_NO_FUNCTION,
  DVERG_ABSENCE_NO_INSTRUCTION,
  DVERG_ABSENCE_NO_ACCESS,
};

// The words that `dverg accesses` prints: static text. Empty for a number that is none.
DVERG_API dverg_string dverg_access_kind_name(uint32_t kind);
DVERG_API dverg_string dverg_evidence_name(uint32_t evidence);

// One memory operand of an instruction. A string is empty where it does not apply.
typedef struct dverg_access {
  uint64_t address;  // of the instruction
  int64_t offset;    // within the type; an index that is not constant adds to it
  dverg_string function;
  dverg_string type;           // "struct node". Of an array, that of its elements
  const dverg_string* fields;  // all that it covers, such as "stats.hits" or "slots[].key"
  size_t field_count;
  dverg_string variable;
  dverg_string through;  // the field that the pointer was loaded from: "struct list.head"
  dverg_string spilled;  // of a stack slot that holds a pointer, the type that it points to
  uint32_t size;
  uint8_t kind;      // a `dverg_access_kind`
  uint8_t evidence;  // a `dverg_evidence`
  bool is_read;
  bool is_written;
} dverg_access;

typedef struct dverg_instruction {
  dverg_string function;
  const dverg_access* accesses;
  size_t access_count;
  uint32_t absence;  // a `dverg_absence`
} dverg_instruction;

// One instruction for each address, in the order asked. The addresses are the file's own.
DVERG_API dverg_error* dverg_accesses_at(const dverg_accesses* accesses, const uint64_t* addresses,
                                         size_t count, dverg_instruction** instructions,
                                         size_t instruction_size, size_t access_size);

enum dverg_access_scope {
  DVERG_SCOPE_ALL,                    // the name may be NULL
  DVERG_SCOPE_FUNCTION,               // "NAME" or "NAME@SOURCE"
  DVERG_SCOPE_FUNCTION_WITH_INLINED,  // and the stretches of its callers where it is inlined
  DVERG_SCOPE_FIELD,                  // those that touch any byte of "TYPE.PATH", or of "TYPE"
};

// Gets a run of accesses, which is valid until it returns. Returning false ends the visit.
typedef bool (*dverg_access_visitor)(void* context, const dverg_access* accesses, size_t count);

// Functions are analyzed on all cores. The visitor is called from any of those threads, one at a
// time, and sees the accesses in the same order every time. A name that does not exist is
// DVERG_ERROR_NOT_FOUND.
DVERG_API dverg_error* dverg_accesses_visit(const dverg_accesses* accesses, uint32_t scope,
                                            const char* name, dverg_access_visitor visitor,
                                            void* context, size_t access_size);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
