// What the source can name at a point in the code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dwarf/location_list.h"
#include "module/module.h"

namespace dverg::variables {

struct CodePoint {
  dwarf::Moment moment;
  // The function, or the inlined call, in whose source the point lies. The address alone does not
  // tell: an inlined call's first instruction also stands at a line of its caller.
  dwarf::Entry instance;
};

// In the innermost inlined call at the address. Empty if no function's debug info covers it.
std::optional<CodePoint> point_at(const module::Module& module, std::uint64_t address);

struct Variable {
  std::string_view name;
  // The one with its location, or else its abstract origin, if the compiler left nothing of it
  // here.
  dwarf::Entry entry;
  bool is_parameter = false;
};

class Scopes {
 public:
  explicit Scopes(const CodePoint& point);

  const CodePoint& point() const { return point_; }
  // From the function that holds the code, through blocks and inlined calls, to the innermost
  // block.
  std::span<const dwarf::Entry> outermost_first() const { return scopes_; }
  const dwarf::Entry& function() const { return scopes_.front(); }

  // Those of the point's instance and its blocks, and not its callers': the parameters in their
  // order, then the others from the outside in. One that an inner variable hides is left out, even
  // if the inner one was optimized out. So is a name of several variables, if the line may mean
  // either.
  std::vector<Variable> locals() const;

 private:
  CodePoint point_;
  std::vector<dwarf::Entry> scopes_;
  std::size_t instance_index_ = 0;
};

}  // namespace dverg::variables
