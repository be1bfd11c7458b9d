// Which data a recording's samples were spent on: types, their fields, and the code that uses them.
//
// Ownership: a `FieldProfile` is plain data and owns all of it. Threads: any may read one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/access_kind.h"
#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/layout.h"
#include "dverg/stacks.h"

namespace dverg {

// Each sample is of exactly one. The first six are those of `AccessKind`.
enum class SampleKind : std::uint8_t {
  field,
  variable,
  stack,
  constant,
  linkage,
  unknown,
  no_memory_access,
  call,           // the instruction that ran before it was a call or a return
  ambiguous,      // several could have run before it, and they touch different things
  kernel,         // whose debug info is not at hand
  no_debug_info,  // or no file
  unsupported,    // its machine's code cannot be analyzed
};
inline constexpr std::size_t sample_kind_count =
    static_cast<std::size_t>(SampleKind::unsupported) + 1;

// The enumerator's name.
DVERG_API std::string_view name(SampleKind kind);

struct Heat {
  std::uint64_t samples = 0;
  std::uint64_t weight = 0;  // the sum of their periods
  // They add up to `samples` where there is an access. One that does both counts as a write.
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;

  Heat& operator+=(const Heat& other) {
    samples += other.samples;
    weight += other.weight;
    reads += other.reads;
    writes += other.writes;
    return *this;
  }
};

// Of an inline chain, the innermost frame that is not in a system header, if there is one.
struct CodeLine {
  std::string file{};  // empty if it is not known
  std::uint32_t line = 0;
  std::string function{};

  bool operator==(const CodeLine&) const = default;
};

struct LineHeat : CodeLine {
  Heat heat{};
};

struct FieldHeat {
  // "stats.hits" or "slots[].key"; "x,y" if one access covers both. Empty for a scalar.
  std::string path{};
  std::string variable{};  // only where the type's kind is `variable`
  std::string through{};   // of a scalar: the field that holds the pointer to it, if that is known
  std::uint64_t offset = 0;
  std::uint64_t size = 0;               // in bytes
  bool is_indexed = false;              // `offset` is that within the first element of an array
  std::optional<std::size_t> member{};  // of the layout: the one in which the access starts
  Heat heat{};
  std::vector<LineHeat> lines{};  // hottest first
};

// Cache lines are counted as if the object started at the start of one.
struct SuggestedOrder {
  struct Member {
    std::string name{};
    std::string declaration{};  // in C, without the semicolon
    std::uint64_t bit_offset = 0;
    bool is_hot = false;
  };

  std::vector<Member> members{};  // without bases and the vtable pointer, which stay first
  std::uint64_t size = 0;
  // Those that hold hot fields.
  std::uint64_t lines_before = 0;
  std::uint64_t lines_after = 0;
};

struct TypeHeat {
  SampleKind kind = SampleKind::field;  // or `variable`
  std::string name{};
  Heat heat{};
  std::vector<FieldHeat> fields{};  // by offset
  std::optional<Layout> layout{};   // of a struct, class or union
  // It is aligned to a cache line, so an offset says in which a field lies.
  bool has_certain_lines = false;
  std::optional<SuggestedOrder> order{};
  // Why there is none although the hot fields lie apart, as in "it is packed".
  std::string obstacle{};
};

// An instruction that is held to account for samples.
struct InstructionHeat {
  std::uint32_t module = 0;   // an index into `FieldProfile::modules`
  std::uint64_t address = 0;  // as the `Symbolizer` takes it
  SampleKind kind = SampleKind::unknown;
  Heat heat{};
  // The rest is set where it has a memory operand.
  std::optional<AccessEvidence> evidence{};
  CodeLine line{};
  // Indexes of the type and of its field, where the kind is `field` or `variable`.
  std::optional<std::size_t> type{};
  std::size_t field = 0;
};

// A cache line that one thread writes while another uses other bytes of it.
struct SharedLine {
  struct Use {
    std::int32_t tid = -1;
    std::string thread{};
    std::uint64_t offset = 0;  // in the line
    std::uint64_t size = 0;
    std::size_t instruction = 0;  // the busiest, as an index into `FieldProfile::instructions`
    std::uint64_t samples = 0;
    bool writes = false;
  };

  std::int32_t pid = -1;
  std::uint64_t address = 0;  // in the process
  std::uint64_t samples = 0;  // of the uses. A long recording is thinned out for this
  std::vector<Use> uses{};    // by offset
};

struct FieldProfile {
  std::vector<std::string> events{};  // those that were counted
  bool counts_time = false;           // weights are nanoseconds
  std::uint64_t cache_line = 64;
  Heat total{};
  // The others were moved to the instruction that ran before them, and measure time stalled there.
  std::uint64_t precise_samples = 0;
  std::array<Heat, sample_kind_count> kinds{};  // by `SampleKind`; they add up to `total`

  std::vector<TypeHeat> types{};  // hottest first; they add up to the kinds `field` and `variable`
  std::vector<std::string> modules{};
  std::vector<InstructionHeat> instructions{};  // by module and address
  std::vector<SharedLine> false_sharing{};      // busiest first

  // For people, a line each: what is missing, and what to do about it.
  std::vector<std::string> notes{};
  // Damage to the recording and to its modules. It did not stop the work.
  std::vector<Error> warnings{};
};

struct FieldOptions {
  StackOptions samples{};
  std::uint64_t cache_line = 64;  // a power of two
};

// "-" is standard input. Throws `Error` if the recording is unusable, and with the code `not_found`
// if the filter rejects every sample.
DVERG_API FieldProfile profile_fields(const std::string& recording,
                                      const FieldOptions& options = {});

// The indexes, rising, of the types that any of the names or globs matches, as in `Layouts::find`.
// Throws `Error` with the code `not_found` if one matches none.
DVERG_API std::vector<std::size_t> find_types(const FieldProfile& profile,
                                              const std::vector<std::string>& patterns);

}  // namespace dverg
