// The memory and the code of a stopped process, as a user of the library would gather them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "dverg/unwinder.h"

namespace dverg::test {

class Process : public Memory {
 public:
  Process(pid_t pid, const Module& program, ModuleOptions options);

  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override;
  // As much as can be read.
  std::span<std::uint8_t> read_some(std::uint64_t address, std::span<std::uint8_t> into) const;
  std::uint64_t number_at(std::uint64_t address, std::size_t size) const;

  // Reads the mappings again if they lack this address.
  void expect_code_at(std::uint64_t address);
  bool is_anonymous_code(std::uint64_t address) const;
  const AddressSpace& space() const { return space_; }
  std::uint64_t entry_point() const { return entry_point_; }

  // "libc.so.6"; empty outside all modules.
  std::string module_name(std::uint64_t address) const;
  // "libc.so.6+0x1234 qsort".
  std::string describe(std::uint64_t address) const;

 private:
  void read_mappings();
  const std::optional<Module>& module_at(const std::string& path, std::uint64_t begin,
                                         std::uint64_t end);

  std::string folder_;
  Descriptor memory_;
  Module program_;
  ModuleOptions options_;
  std::map<std::string, std::optional<Module>> modules_;
  AddressSpace space_;
  std::uint64_t entry_point_ = 0;
};

}  // namespace dverg::test
