#pragma once

#include <cstdint>
#include <optional>

#include "module/address_space.h"
#include "module/module.h"

namespace dverg::locals {

// An address of a process, in its module.
struct CodeSite {
  const module::Module* module = nullptr;
  std::uint64_t address = 0;
  std::uint64_t bias = 0;  // what the process adds to the module's addresses
};

inline std::optional<CodeSite> site_of(const module::AddressSpace& code, std::uint64_t address) {
  const module::Mapping* mapping = code.find(address);
  if (mapping == nullptr || mapping->image->module() == nullptr) return std::nullopt;
  const std::optional own = mapping->image->code_address(mapping->offset_of(address));
  if (!own) return std::nullopt;
  return CodeSite{mapping->image->module(), *own, address - *own};
}

}  // namespace dverg::locals
