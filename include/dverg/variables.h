// Variables: which are visible at a point in the code, and where they live.
//
// Addresses are the file's own. Damaged debug info does not throw: it leaves answers unknown, and a
// warning in the module.
// Ownership: `Variables` keeps its module alive, and results own their text.
// Threads: every method may be called from any thread at any time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/code_range.h"
#include "dverg/export.h"
#include "dverg/module.h"

namespace dverg {

struct ScopeInfo {
  enum class Kind : std::uint8_t { function, inlined_call, block };

  Kind kind = Kind::function;
  std::string name{};  // qualified; empty for a block
  std::vector<CodeRange> ranges{};
};

struct VariableInfo {
  enum class Kind : std::uint8_t { parameter, local, global, expression };

  Kind kind = Kind::local;
  std::string name{};
  std::string type{};
  // "rdi", "[rbp-20]", "= rbx+16": see docs/vars.md. Empty if it is nowhere at this point.
  std::string location{};
  std::string why_unavailable{};  // then: "optimized out"
  // Of a parameter or local: where in its scope it has a location, in rising order.
  std::vector<CodeRange> ranges{};
};

struct PointVariables {
  std::uint64_t address = 0;
  std::string function{};  // the inlined one, within an inlined call
  std::string file{};
  std::uint32_t line = 0;
  std::vector<VariableInfo> variables{};
};

struct DataMatch {
  std::string variable{};
  std::uint64_t offset = 0;  // into the variable
  // ".stats.hits[2]". It ends early at padding, and where several members share the byte.
  std::string field{};
  std::string type{};  // of that field, or else of the variable
  std::uint64_t field_offset = 0;
};

class DVERG_API Variables {
 public:
  explicit Variables(Module module);

  // Outermost first. Empty if no debug info covers the address.
  std::vector<ScopeInfo> scopes_at(std::uint64_t address) const;

  // `point` is an address with 0x, or a probe's point, such as "parse:12", which may stand for many
  // addresses. Gives the parameters and locals, and with `externs` also the unit's globals. If
  // expressions follow the point, as in "parse:12 node->next depth", it gives those instead. Throws
  // `Error` that points at a mistake.
  std::vector<PointVariables> visible_at(std::string_view point, bool externs = false) const;

  // A variable, or a part such as "node->keys[2]". The name is sought from the innermost scope
  // outwards, then in `this`, in namespaces and among globals. Empty if there is no such variable
  // or member. Throws `Error` for any other mistake.
  std::optional<VariableInfo> find(std::uint64_t address, std::string_view expression) const;

  // Those whose value, or a piece of it, the register holds. They may also belong to the callers of
  // an inlined call; the innermost come first. The number is DWARF's.
  std::vector<VariableInfo> in_register(std::uint64_t address, unsigned dwarf_register) const;

  // The global or static variable that holds this byte. The first data address reads all units.
  std::optional<DataMatch> at_data_address(std::uint64_t address) const;

  const Module& module() const { return module_; }

 private:
  struct DVERG_HIDDEN State;

  Module module_;
  std::shared_ptr<State> state_;
};

}  // namespace dverg
