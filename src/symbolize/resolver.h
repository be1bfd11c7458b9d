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
  dwarf::LineIndex::Sequence sequence{};  // that the row is in

  explicit operator bool() const { return function != nullptr || row; }
};

// Tries each unit that the table lists at the address. `first` is the table's `first_at`. Without
// `lines`, the row is looked up only where no function is found.
Match find_match(const dwarf::UnitMap::Table& table, std::uint32_t first, std::uint64_t address,
                 Warnings& warnings, bool lines);
Match find_match(const module::DebugData& debug, std::uint64_t address, bool lines);
// Whether DWARF is asked about the address at all.
bool may_have_match(const module::Module& module, std::uint64_t address);
Match find_match(const module::Module& module, std::uint64_t address, bool lines = true);

// Sets the file, line, column and discriminator. At damage it throws `Error`, as does the next.
void read_call_place(const dwarf::Entry& call, Frame& place);
// Where the variable that starts at the address is defined.
std::optional<SourceLine> variable_line(const module::DebugData& debug, std::uint64_t address);
// The same, from the index if there is one. Damage leaves a warning.
std::optional<SourceLine> find_variable_line(const module::Module& module, std::uint64_t address);

SymbolMatch to_match(const module::Module& module, const module::Symbol& symbol, NameStyle style);

class Resolver {
 public:
  // What results point to, beyond the module, is put in `storage`.
  Resolver(const module::Module& module, const SymbolizeOptions& options, Arena& storage)
      : module_(&module), options_(options), storage_(&storage) {}

  // From the index if that has the answer, and else from DWARF.
  Location resolve(std::uint64_t address);
  Location describe(std::uint64_t address, const Match& match);
  // False if DWARF must be asked.
  bool describe(std::uint64_t address, const module::AddressIndex& index, Location& location);

 private:
  // Neighbouring addresses mostly share their function, and the outer part of their chain.
  struct KnownFunction {
    const void* identity = nullptr;
    std::uint64_t entry_address = 0;
    Frame frame;
    std::span<const std::string_view> aliases;
  };
  struct KnownCall {
    const void* identity = nullptr;
    Frame callee;  // its name, but the place from which it was called
  };

  // `read(frame, linkage_of)` fills in the frame. `linkage_of(bare)` asks the symbols.
  template <typename Read>
  void learn_function(const void* identity, std::uint64_t entry_address, const Read& read);
  void describe_function(const Match& match);
  // Of `function_`, if there is one, and `calls_`. `row` is the innermost place.
  Location assemble(std::uint64_t address, bool has_function, const std::optional<Frame>& row);
  Frame describe_call(const dwarf::Entry& call) const;
  void add_declaration(const dwarf::Entry& entry, Frame& frame) const;
  std::span<const std::string_view> aliases(const module::Symbols::Matches& symbols,
                                            std::string_view name) const;
  void find_calls(const Match& match, std::uint64_t address);
  std::span<Frame> take_frames(std::size_t count);

  const module::Module* module_;
  SymbolizeOptions options_;
  Arena* storage_;
  // The start and the number of the symbols that last named an address, and their aliases.
  std::pair<std::uint64_t, std::size_t> symbol_group_;
  std::span<const std::string_view> symbol_aliases_;
  std::span<Frame> spare_frames_;
  std::size_t frames_taken_ = 0;
  KnownFunction function_;
  absl::InlinedVector<KnownCall, 16> calls_;  // outermost first
};

}  // namespace dverg::symbolize
