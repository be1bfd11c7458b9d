// What the analysis needs to know of a whole module, found once and shared by all threads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "arch/calling_convention.h"
#include "base/hash_map.h"
#include "code/instruction.h"
#include "elf/plt.h"
#include "module/module.h"
#include "types/graph.h"

namespace dverg::access {

// How functions of a machine pass integers and pointers.
struct Abi {
  const arch::CallingConvention* convention;
  std::span<const code::Register> arguments;
  code::Register result;
  code::RegisterSet results;
  code::Register counter;  // of an instruction that repeats
  // The registers that may address a frame.
  code::RegisterSet frame_bases;
  std::int64_t canary;  // from the base of a thread's or a processor's data
};

// It borrows the module. Any thread may use it.
class Program {
 public:
  // What lies outside the module, or in each thread, gets addresses of its own.
  static constexpr std::int64_t thread_locals = 0x7100'0000'0000'0000;
  static constexpr std::int64_t imports = 0x7200'0000'0000'0000;
  static constexpr std::int64_t room = std::int64_t{1} << 32;

  enum class Area : std::uint8_t { none, code, constants, linkage, data, per_cpu };

  // Where to look for a record that a unit only declares. The first such search reads all units.
  enum class Search : std::uint8_t { all_units, nowhere };

  // Throws `Error` if the module's code cannot be analyzed: it is missing, or of another machine.
  explicit Program(const module::Module& module, Search search = Search::all_units);

  const module::Module& module() const { return *module_; }
  const Abi& abi() const { return *abi_; }
  bool is_kernel() const { return is_kernel_; }
  // Whether it has more symbols than those for dynamic linking.
  bool has_all_symbols() const;

  Area area_at(std::uint64_t address) const;
  // Whether a number in an instruction is the address of data.
  bool is_data_address(std::uint64_t number) const;
  // Of the data that lies so far from this thread's or processor's base.
  std::optional<std::int64_t> own_address(std::int64_t offset) const;
  // Where the first values of thread-locals lie. 0 if that could be taken for an offset.
  std::int64_t thread_block_image() const { return thread_block_image_; }
  // What a slot of the global offset table leads to. With `is_pair`, it is the argument of
  // __tls_get_addr.
  std::optional<std::int64_t> linked_address(std::uint64_t slot, bool is_pair = false) const;
  // The symbol of an address among `imports`.
  std::string_view import_name(std::int64_t address) const;

  // Of a record that a unit only declares. Empty if the units that define it disagree.
  std::optional<dwarf::Entry> definition(std::string_view name) const;

 private:
  struct Definitions {
    std::unique_ptr<types::NamePool> names = std::make_unique<types::NamePool>();
    HashMap<std::string_view, std::optional<dwarf::Entry>> by_name;
  };
  struct Stretch {
    std::uint64_t begin;
    std::uint64_t end;
    Area area;
  };

  const std::vector<elf::ImportSlot>& slots() const;
  Definitions find_definitions() const;

  const module::Module* module_;
  const Abi* abi_;
  Search search_;
  bool is_kernel_ = false;
  std::vector<Stretch> areas_;
  std::optional<std::int64_t> thread_block_size_;  // of an executable
  std::int64_t thread_block_image_ = 0;
  Lazy<std::vector<elf::ImportSlot>> slots_;
  Lazy<Definitions> definitions_;
};

}  // namespace dverg::access
