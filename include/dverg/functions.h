// Functions by name, and the lines of functions and files that can be probed.
//
// Ownership: `Functions` keeps its module alive. Views in the results borrow from the module.
// Threads: every method may be called from any thread at any time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/code_range.h"
#include "dverg/export.h"
#include "dverg/location.h"
#include "dverg/module.h"

namespace dverg {

// One copy of a function's code.
struct FunctionInstance {
  enum class Kind : std::uint8_t {
    function,
    inlined,
    clone,  // such as f.isra.0; it may take its parameters in other ways
    part,   // split from the function, so entering it is no new call
  };

  Kind kind = Kind::function;
  std::string_view name{};          // qualified
  std::string_view linkage_name{};  // empty if the debug info states none
  std::uint64_t entry_address = 0;  // not the lowest, if it has a cold part
  std::uint64_t body_address = 0;   // after the prologue; an inlined call has none
  std::vector<CodeRange> ranges{};  // empty for an inlined call that needs no instruction
  SourceLine declaration{};
  SourceLine call_site{};  // of an inlined call
};

struct ListedLine {
  std::uint32_t line = 0;
  // Where it starts, in each copy; rising.
  std::vector<std::uint64_t> addresses{};
  // Why they may not be hit once for each time that it runs: "may miss passes, as ...". Or empty.
  std::string_view miscount{};
};

// The lines of one function, or of one file.
struct LineListing {
  std::string_view file{};
  std::string_view function{};  // qualified; empty for a file
  std::uint32_t declaration_line = 0;
  // What was asked for, as lines of the file. The last may lie past its end.
  std::uint32_t first_line = 0;
  std::uint32_t last_line = 0;
  std::vector<ListedLine> lines{};  // rising, and never empty
};

class DVERG_API Functions {
 public:
  explicit Functions(Module module) : module_(std::move(module)) {}

  // Every instance, in the order of the debug info. The name may have some or all of its scopes,
  // template arguments and parameters, or be a linkage name or a glob.
  std::vector<FunctionInstance> find(std::string_view name) const;
  // A few names that are spelled nearly like `name`, nearest first.
  std::vector<std::string> near(std::string_view name) const;
  // The function that leaves by a tail call at this address. gcc states the address after the jump,
  // which may lie past the function, and clang that of the jump.
  std::optional<FunctionInstance> with_tail_call_at(std::uint64_t address) const;

  // `place` is FUNCTION[@SOURCE] or SOURCE, then perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT. A
  // function's lines count from its declaration. Throws `Error`, as `not_found` if none has code.
  std::vector<LineListing> lines(std::string_view place) const;

 private:
  Module module_;
};

// A source file's lines, without their ends. It is sought in each folder, under ever shorter ends
// of its path, and then at the path itself. Empty if it is nowhere.
DVERG_API std::optional<std::vector<std::string>> read_source(
    std::string_view path, const std::vector<std::string>& folders = {});

}  // namespace dverg
