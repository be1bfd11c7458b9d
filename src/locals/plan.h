// What to read at one instruction. It is worked out once, for all frames and threads that are
// there.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "variables/value_layout.h"

namespace dverg::locals {

// A register's number plus this stands for the address of its bytes. So a wide one is read in
// parts.
inline constexpr std::uint64_t register_bytes = std::uint64_t{1} << 32;

// Of a function, or of an inlined call.
struct ScopePlan final : variables::ValueRequests {
  // The layout has as many elements as may be shown.
  struct VaryingArray {
    std::size_t position = 0;  // among the layout's outermost values
    std::uint32_t length = 0;  // an index into `numbers`
  };

  std::uint32_t number(const variables::Term& term) override;
  std::uint32_t text(const variables::TextRequest& request) override;

  variables::ValueLayout layout;
  std::vector<variables::Term> numbers;
  std::vector<variables::TextRequest> texts;
  std::vector<VaryingArray> varying;
  std::size_t arguments = 0;
  bool is_damaged = false;
};

// What the caller says of the call that it is in.
struct CallPlan {
  struct Argument {
    std::uint64_t register_number = 0;
    variables::Term value;
  };

  std::vector<Argument> arguments{};
  variables::Term target{};  // of an indirect call
};

struct Plan {
  std::optional<dwarf::Entry> function{};  // empty without debug info
  std::uint64_t entry = 0;                 // of the function
  std::deque<ScopePlan> scopes{};          // innermost first
  std::optional<CallPlan> call{};          // made when a callee first asks
};

// Damage is a warning of the module.
Plan make_plan(const module::Module& module, types::TypeImporter& types, std::uint64_t address,
               bool inlines);
CallPlan plan_call(const module::Module& module, const dwarf::Entry& function,
                   std::uint64_t return_address);

}  // namespace dverg::locals
