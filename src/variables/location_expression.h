// Turns a location expression into storage, without a thread to run it on.
#pragma once

#include <functional>

#include "variables/storage.h"

namespace dverg::variables {

// Each is asked for only if the expression needs it.
struct FrameTerms {
  std::function<Term()> frame_base{};
  std::function<Term()> call_frame_address{};
  // What a register stands for in a formula, if that is not always its content.
  std::function<Term(std::uint64_t number)> base_register{};
};

// `initial` is pushed first, as the expression of a virtual base needs. Throws `Error` if the
// expression is malformed.
Storage evaluate_location(const dwarf::Unit& unit, Cursor expression, const FrameTerms& frame,
                          const std::optional<Term>& initial = std::nullopt);

// The number that an expression leaves, or the register that it names: a frame base, a call site's
// value.
Term evaluate_number(const dwarf::Unit& unit, Cursor expression, const FrameTerms& frame,
                     const std::optional<Term>& initial = std::nullopt);

}  // namespace dverg::variables
