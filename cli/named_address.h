// Addresses given by name: `main`, `main+0x10`, `.text+16`, or the kernel's `main+0x10/0x40`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dverg/module.h"

namespace dverg::cli {

struct NamedAddress {
  // Text that does not end in an offset is all name, as `operator+` is.
  static NamedAddress parse(std::string_view text);

  std::string_view name;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> size{};  // of the symbol
};

// Remembers each name, as a batch tends to repeat them.
class AddressFinder {
 public:
  explicit AddressFinder(Module module) : module_(std::move(module)) {}

  // One for each section or symbol of that name.
  std::vector<std::uint64_t> find(const NamedAddress& wanted);

 private:
  std::vector<SymbolInfo> look_up(std::string_view name) const;

  Module module_;
  std::map<std::string, std::vector<SymbolInfo>, std::less<>> known_;
};

}  // namespace dverg::cli
