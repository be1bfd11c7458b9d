// The kernel's list of its symbols: lines of "ADDRESS TYPE NAME", and "[MODULE]" after a module's.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "module/symbol_list.h"

namespace dverg::capture {

// All methods may be called from any thread.
class Kallsyms {
 public:
  // Throws `Error` if it lists no address, as it does to a reader without the right to see them.
  explicit Kallsyms(const std::string& path);
  Kallsyms(const Kallsyms&) = delete;
  Kallsyms& operator=(const Kallsyms&) = delete;

  // Of a symbol of the kernel itself.
  std::optional<std::uint64_t> address_of(std::string_view name) const;
  // The functions of a "[module]", or of the kernel itself if `owner` is empty, moved by `slide`.
  // Each ends at the next symbol, and the last at `end`.
  std::vector<module::SymbolList::Entry> functions(std::string_view owner, std::uint64_t slide,
                                                   std::uint64_t end) const;

 private:
  struct Line {
    std::uint64_t address;
    std::string_view name;
    std::string_view owner;
    char type;
  };

  std::string text_;
  std::vector<Line> lines_;  // by address
};

}  // namespace dverg::capture
