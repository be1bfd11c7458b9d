// Finds where variables are at one point in the code.
#pragma once

#include <optional>

#include "variables/location_expression.h"
#include "variables/scopes.h"

namespace dverg::variables {

// For one thread. It borrows the module and the scopes.
class Locator {
 public:
  Locator(const module::Module& module, const Scopes& scopes)
      : module_(&module), scopes_(&scopes) {}

  // Of a variable or parameter. Damage is a warning of the module, and makes it unavailable.
  Storage locate(const dwarf::Entry& variable) const;

  // The caller's stack pointer at the call. It tells one activation of the function from another.
  Term call_frame_address() const { return call_frame_address_at(scopes_->point().moment.address); }
  Term frame_base() const;

 private:
  Storage locate_or_throw(const dwarf::Entry& variable) const;
  Term call_frame_address_at(std::uint64_t address) const;
  std::uint64_t body_address() const;

  const module::Module* module_;
  const Scopes* scopes_;
  mutable std::optional<std::uint64_t> body_address_;
};

// Of a variable that is the same everywhere: a global, a static or a constant.
Storage locate_static(const dwarf::Entry& variable);

}  // namespace dverg::variables
