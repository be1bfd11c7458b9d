// What a `Dictionary` takes, returns and throws.
//
// Ownership: views stay valid while the dictionary lives.
// Threads: these are plain values.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/type_kind.h"

namespace dverg {

// Why a dictionary refused a call. The numbers are stable: new ones are only appended.
enum class Refusal : std::uint8_t {
  bad_id = 1,            // no type has that id
  no_name,               // it needs a name
  bad_name,              // the name holds a NUL
  duplicate_type,        // a root type has that name
  duplicate_member,      // the struct or union has that name, if only in an unnamed member
  duplicate_enumerator,  // the enum has an enumerator of that name
  duplicate_symbol,      // a variable or symbol has that name
  not_record,            // the type is no struct or union
  not_enum,
  not_array,
  not_function,
  not_tag,         // the kind is not struct, union or enum
  not_scalar,      // bits can only be taken of an integer, float or enum
  not_object,      // void or a function, where data is needed
  incomplete,      // the type's size or alignment is needed, and it has none
  bad_encoding,    // a size, width or format that the type cannot have
  slice_overflow,  // the bits lie outside their type, or past CTF's 255
  value_overflow,  // the enumerator does not fit the enum's size, or CTF's 32 signed bits
  misplaced,       // the member starts within a byte, or before its struct
  outside,         // the member ends past the stated size
  too_large,       // too many members, parameters or elements, or a size past 2^60 bytes
  cycle,           // the type would contain itself
  in_use,          // another type was laid out around this one, so it cannot change
  in_parent,       // a child cannot change its parent's type
  not_child,
  parent_is_child,
  has_children,    // a parent cannot go back while a child may refer to its types
  stale_snapshot,  // it was committed or rolled back past, or is another dictionary's
  model_mismatch,  // the dictionaries' pointer sizes differ
  conflict,        // the copied type differs from the one of its name
  no_such_member,  // the archive has no dictionary of that name
  wrong_parent,    // the archive does not hold a child's parent under the name that it gives
};

// Its `code()` is `ErrorCode::invalid_argument`.
class DVERG_API DictionaryError : public Error {
 public:
  DictionaryError(Refusal refusal, std::string_view cause)
      : Error(ErrorCode::invalid_argument, cause), refusal_(refusal) {}
  Refusal refusal() const noexcept { return refusal_; }

 private:
  Refusal refusal_;
};

// Only root types are found by name, and each name has at most one. Hidden ones may share names.
enum class Visibility : std::uint8_t { root, hidden };

// Decides sizes and alignments.
struct TargetModel {
  std::uint8_t pointer_size = sizeof(void*);  // 4 or 8
  // ELF's number. 0 means the rules of x86-64, or of i386 if pointers have 4 bytes.
  std::uint16_t machine = 0;
};

struct IntegerEncoding {
  std::uint32_t size = 0;  // in bytes
  bool is_signed = false;
  bool is_char = false;
  bool is_bool = false;
  // The bits that hold the value; by default all. A member of a narrower type is a bit-field.
  std::uint32_t bit_size = 0;
  std::uint32_t bit_offset = 0;

  bool operator==(const IntegerEncoding&) const = default;
};

struct ArrayInfo {
  TypeId element = no_type;
  std::uint64_t count = 0;  // 0 for a flexible array
  TypeId index = no_type;

  bool operator==(const ArrayInfo&) const = default;
};

struct FunctionInfo {
  TypeId result = no_type;
  std::vector<TypeId> parameters{};
  bool is_variadic = false;

  bool operator==(const FunctionInfo&) const = default;
};

struct MemberInfo {
  std::string_view name{};
  TypeId type = no_type;  // of a bit-field, the declared one and not the slice
  std::uint64_t bit_offset = 0;
  std::uint32_t bit_size = 0;  // 0 unless it is a bit-field

  bool operator==(const MemberInfo&) const = default;
};

struct EnumeratorInfo {
  std::string_view name{};
  std::int64_t value = 0;

  bool operator==(const EnumeratorInfo&) const = default;
};

// A variable need not be in any symbol table. Data and function symbols share one name space.
enum class SymbolKind : std::uint8_t { variable, data, function };

struct TypedSymbol {
  std::string_view name{};
  TypeId type = no_type;
  SymbolKind kind = SymbolKind::variable;

  bool operator==(const TypedSymbol&) const = default;
};

// How often each thing happened, by static text such as "references became pointers".
using LoweringCounts = std::map<std::string_view, std::uint64_t>;

// A state to go back to. The numbers mean nothing to the caller.
struct Snapshot {
  std::uint64_t serial = 0;
  std::size_t depth = 0;
};

struct DictionaryWriteOptions {
  std::endian order = std::endian::native;
  // A dictionary of at least this many bytes is compressed: 0 for always, empty for never.
  std::optional<std::uint64_t> compress_from{};
  bool gzip = false;  // wraps the whole
};

}  // namespace dverg
