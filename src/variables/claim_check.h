// Holds what gcc says of a variable against the code. Its debug info has three kinds of fault:
//  - It names a stack slot before the store, which the scheduler has moved down.
//  - It follows a struct in registers by the registers' labels, and not by value. Where paths join
//    it keeps what holds on any one of them, and it overlooks writes to the second register.
//  - It states shifts within a narrow register as shifts of a whole word.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "dwarf/location_list.h"
#include "variables/provenance.h"
#include "variables/storage.h"

namespace dverg::variables {

// In bytes. Empty unless the variable is a struct, class, union or array.
std::optional<std::uint64_t> aggregate_size(const dwarf::Entry& variable);

// At one instruction, for one thread. It borrows the module. Without the code, it doubts nothing.
class ClaimCheck {
 public:
  ClaimCheck(const module::Module& module, const dwarf::Entry& function, std::uint64_t address)
      : module_(&module), function_(function), address_(address) {}

  // Makes the pieces unavailable that the code does not bear out. `storage` is that of `range`.
  void withdraw_false(const dwarf::Entry& variable, const dwarf::LocationRange& range,
                      std::span<const dwarf::LocationRange> ranges, Storage& storage);
  // The same, for a single location: clang's callers do not store an argument that is never used.
  void withdraw_unpassed(const dwarf::Entry& variable, Storage& storage);
  // Whether the term reads a stack slot of optimized code that no path has written yet.
  bool reads_blank_slot(const Term& term);
  // Whether the code runs straight on to `end`, and on the way may give a variable that is in
  // `storage` throughout `range` another value.
  bool may_change_by(std::uint64_t end, const dwarf::LocationRange& range, const Storage& storage);
  // Whether control can come here other than from the instruction before. Yes without the code.
  bool may_be_jumped_to();

 private:
  const code::FlowGraph* graph();
  Provenance* provenance();
  std::optional<Place> place_of(const Piece& piece, std::uint64_t address);
  bool reads_slot(const Term& term, absl::FunctionRef<bool(Place)> is_wanted);
  void check_struct(const dwarf::Entry& variable, std::span<const dwarf::LocationRange> ranges,
                    Storage& storage);

  const module::Module* module_;
  dwarf::Entry function_;
  std::uint64_t address_;
  std::optional<std::shared_ptr<const code::FlowGraph>> graph_;
  std::optional<Provenance> provenance_;
};

}  // namespace dverg::variables
