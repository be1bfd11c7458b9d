// Finds where variables are at one point in the code.
#pragma once

#include <optional>

#include "variables/claim_check.h"
#include "variables/frame_shape.h"
#include "variables/location_expression.h"
#include "variables/scopes.h"

namespace dverg::variables {

// For one thread. It borrows the module and the scopes.
class Locator {
 public:
  Locator(const module::Module& module, const Scopes& scopes)
      : module_(&module),
        scopes_(&scopes),
        check_(module, scopes.function(), scopes.point().moment.address) {}

  // Of a variable or parameter. Damage is a warning of the module, and makes it unavailable.
  Storage locate(const dwarf::Entry& variable) const;
  // A variable in memory has its address before it has a value: unknown if this reads it too early.
  Term unless_blank(const Term& value) const;

  // The caller's stack pointer at the call. It tells one activation of the function from another.
  Term call_frame_address() const;
  Term frame_base() const;
  // Whether the function's own code may jump to the point.
  bool may_be_jumped_to() const { return check_.may_be_jumped_to(); }

 private:
  Storage locate_or_throw(const dwarf::Entry& variable) const;
  Term frame_address_by(const CfaRule& rule) const;
  CfaRule rule_now() const;
  std::optional<std::uint64_t> frame_register() const;
  Term steady_value(std::uint64_t register_number) const;
  Term base_register(std::uint64_t number) const;
  const char* why_frame_is_not_ready(bool needs_registers) const;
  bool needs_frame(const Piece& piece, bool needs_registers) const;
  bool awaits_earlier_line(const dwarf::LocationRange& range, const Storage& storage) const;
  void complete_argument(const dwarf::Entry& variable, Storage& storage) const;
  std::uint64_t body_address() const;
  const FrameShape& shape() const;

  const module::Module* module_;
  const Scopes* scopes_;
  mutable ClaimCheck check_;
  mutable std::optional<std::uint64_t> body_address_;
  mutable std::optional<std::uint64_t> overtakes_until_;  // 0 if the point overtakes nothing
  mutable std::optional<FrameShape> shape_;
};

// Of a variable that is the same everywhere: a global, a static or a constant.
Storage locate_static(const dwarf::Entry& variable);

}  // namespace dverg::variables
