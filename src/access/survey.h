// Analyzes many functions of a module, each once, on all threads.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "access/analyzer.h"

namespace dverg::access {

// One function. All of it is valid only while it is being visited.
struct Surveyed {
  const code::FlowGraph& graph;
  std::span<const Answer> answers;  // by instruction
  Shapes& shapes;                   // its ids mean nothing to the visit of another function
  const dwarf::Entry* function;     // null if it has only a symbol or unwind info
  // The places, rising, in the list that the survey was made from, of what chose this function.
  std::span<const std::uint32_t> asked;
};

// It borrows the program. Functions come in the order of their units, and within one by address;
// those without debug info are last.
class Survey {
 public:
  // Each address chooses the one function that holds it, if any does. They may repeat.
  static Survey holding(const Program& program, std::span<const std::uint64_t> addresses);
  // Of functions with code that are not inlined.
  static Survey of(const Program& program, std::span<const dwarf::Entry> functions);
  // No two of its functions share an instruction. Of copies, it takes the first.
  static Survey whole(const Program& program);

  // The workers are numbered below this.
  unsigned workers() const;

  // A worker visits a run of functions, and then calls `consume`, if there is one. Those calls come
  // one at a time and in order, so a buffer for each worker gives ordered output. The runs are
  // bounded in size, and do not depend on the number of threads.
  void run(const std::function<void(const Surveyed&, unsigned worker)>& visit,
           const std::function<void(unsigned worker)>& consume = {}) const;

 private:
  struct Target {
    std::optional<dwarf::Entry> function{};
    code::Span extent{};      // without an entry, all its code; else only `begin` counts
    std::uint64_t size = 0;   // of all its parts
    std::uint32_t asked = 0;  // its place in the caller's list
  };

  Survey(const Program& program, std::vector<Target> targets);
  static Target target_of(const dwarf::Entry& function, std::size_t asked);

  const Program* program_;
  std::vector<Target> targets_;  // a function stands once for each time that it was asked for
};

}  // namespace dverg::access
