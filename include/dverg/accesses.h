// Which type and field each memory access of x86-64 code touches.
//
// Addresses are the file's own. Ownership: `Accesses` is a cheap, shared handle that keeps its
// module alive. Threads: every method may be called from any thread at any time.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/access_kind.h"
#include "dverg/export.h"
#include "dverg/module.h"

namespace dverg {

// One memory operand of an instruction. A string is empty where it does not apply.
struct Access {
  std::uint64_t address = 0;  // of the instruction
  std::int64_t offset = 0;    // within the type; an index that is not constant adds to it
  std::uint32_t size = 0;
  AccessKind kind = AccessKind::unknown;
  AccessEvidence evidence = AccessEvidence::untyped;
  bool is_read = false;
  bool is_written = false;
  std::string type{};  // of a field or variable: "struct node". Of an array, that of its elements
  // All that it covers, such as "stats.hits" or "slots[].key"; none if the type is a scalar. Where
  // arms of a union fit equally well, one is "u.a|u.b".
  std::vector<std::string> fields{};
  std::string variable{};
  std::string through{};  // the field that the pointer was loaded from: "struct list.head"
  std::string spilled{};  // of a stack slot that holds a pointer, the type that it points to
};

// A function, or some stretches of it. It is valid only while it is being visited.
struct AccessListing {
  std::string_view function{};  // qualified; empty if it has no name
  std::uint64_t entry_address = 0;
  bool is_whole = true;
  std::span<const std::uint64_t> instructions{};  // their addresses, rising
  std::span<const Access> accesses{};             // by address
};

// Functions are analyzed on all cores. A worker visits a bounded run of them, and then calls
// `consume`, if there is one. Those calls come one at a time, in an order that does not depend on
// the threads, so a buffer for each worker gives the same output every time.
struct AccessVisitor {
  std::function<void(const AccessListing&, unsigned worker)> visit;
  std::function<void(unsigned worker)> consume{};
};

struct AddressAccesses {
  enum class Absence : std::uint8_t { none, no_function, no_instruction, no_access };

  Absence absence = Absence::no_function;
  std::string_view function{};  // borrows from the module
  // Unlike in a listing, the slot of a push, pop, call or return counts, if there is no other.
  std::vector<Access> accesses{};
};
DVERG_API std::string_view name(AddressAccesses::Absence absence);

struct DVERG_API AccessTotals {
  void add(const Access& access);
  AccessTotals& operator+=(const AccessTotals& other);

  std::uint64_t count(AccessKind kind) const;
  std::uint64_t count() const;
  // The share of fields and variables among them and the unknown. Empty if there are none of these.
  std::optional<double> coverage() const;

  static constexpr std::size_t kinds = static_cast<std::size_t>(AccessKind::unknown) + 1;
  static constexpr std::size_t evidences = static_cast<std::size_t>(AccessEvidence::outside) + 1;
  std::array<std::array<std::uint64_t, evidences>, kinds> counts{};
  // Among the fields: those that name only a scalar type, and those that name several union arms.
  std::uint64_t bare_scalars = 0;
  std::uint64_t several_arms = 0;
};

struct InstructionText {
  std::string text{};
  std::uint32_t size = 0;
  std::string_view callee{};  // of a call or tail call; borrows from the module
};

class DVERG_API Accesses {
 public:
  // Throws `Error` if the module is of another machine, or is a debug file, which has no code.
  explicit Accesses(Module module);

  // Visitors' workers are numbered below this.
  unsigned workers() const;

  // In the order asked.
  std::vector<AddressAccesses> at(std::span<const std::uint64_t> addresses) const;

  // Each function once, whether debug info, a symbol or unwind info describes it.
  void visit_all(const AccessVisitor& visitor) const;
  // `name` is as `Functions::find` takes it, then perhaps @SOURCE; or a symbol. Inlined calls give
  // stretches of their callers: with `with_inlined`, or if the function exists in no other form.
  // Throws `Error`, as `not_found` if there is none.
  void visit_function(std::string_view name, bool with_inlined, const AccessVisitor& visitor) const;
  // The accesses that touch any byte of "TYPE.PATH", or of "TYPE", also where another type holds
  // it. Throws `Error`, as `not_found` if there is no such type or field.
  void visit_field(std::string_view field, const AccessVisitor& visitor) const;

  // Empty if the file has no bytes there.
  InstructionText spell(std::uint64_t address) const;

 private:
  struct DVERG_HIDDEN State;
  std::shared_ptr<const State> state_;
};

}  // namespace dverg
