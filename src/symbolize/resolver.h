// Answers one address at a time, on one thread.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "dverg/location.h"
#include "dwarf/function_index.h"
#include "dwarf/line_index.h"
#include "module/module.h"

namespace dverg::symbolize {

// The debug info that describes an address. Name and line always come from the same unit.
struct Match {
  const dwarf::Unit* unit = nullptr;  // for split DWARF, the split unit if it is found
  const dwarf::FunctionIndex::Function* function = nullptr;
  std::optional<LineRow> row{};
};

// Empty if no unit that this source lists has a function or a line there.
std::optional<Match> find_match(const module::DebugData& debug, dwarf::UnitMap::Source source,
                                std::uint64_t address);
std::optional<Match> find_match(const module::Module& module, std::uint64_t address);

SymbolMatch to_match(const module::Module& module, const module::Symbol& symbol, NameStyle style);

class Resolver {
 public:
  // What results point to, beyond the module, is put in `storage`.
  Resolver(const module::Module& module, const SymbolizeOptions& options, Arena& storage)
      : module_(&module), options_(options), storage_(&storage) {}

  Location describe(std::uint64_t address, const std::optional<Match>& match);

 private:
  // Neighbouring addresses mostly share their function, and the outer part of their chain.
  struct KnownFunction {
    const dwarf::FunctionIndex::Function* function = nullptr;
    Frame frame;
    std::span<const std::string_view> aliases;
  };
  struct KnownCall {
    const dwarf::InlineIndex::Call* call = nullptr;
    Frame callee;  // its name, but the place from which it was called
  };

  const KnownFunction& describe_function(const Match& match);
  Frame describe_call(const dwarf::Entry& call) const;
  void add_declaration(const dwarf::Entry& entry, Frame& frame) const;
  std::span<const std::string_view> aliases(const module::Symbols::Matches& symbols,
                                            std::string_view name) const;
  void find_calls(const Match& match, std::uint64_t address);

  const module::Module* module_;
  SymbolizeOptions options_;
  Arena* storage_;
  KnownFunction function_;
  absl::InlinedVector<KnownCall, 16> calls_;  // outermost first
};

}  // namespace dverg::symbolize
