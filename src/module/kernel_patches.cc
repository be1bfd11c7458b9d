#include "module/kernel_patches.h"

#include <algorithm>
#include <cstring>

#include "module/module.h"

namespace dverg::module {

KernelPatches::KernelPatches(const Module& module)
    : binary_(&module.binary()), feature_tests_(binary_->find_section(".altinstr_aux")) {
  constexpr std::size_t fixup_size = 12;
  const std::size_t key_size = 8 + binary_->address_size();
  const elf::Section* fixups = binary_->find_section("__ex_table");
  if (fixups != nullptr) read_table(fixups->address, fixups->size, fixup_size);
  if (const elf::Section* keys = binary_->find_section("__jump_table")) {
    read_table(keys->address, keys->size, key_size);
  } else if (fixups != nullptr) {  // The kernel itself keeps them among its other data.
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    for (const Symbol& symbol : module.symbols().all()) {
      if (symbol.is_code) continue;
      if (std::strcmp(symbol.name, "__start___jump_table") == 0) begin = symbol.address;
      if (std::strcmp(symbol.name, "__stop___jump_table") == 0) end = symbol.address;
    }
    if (begin != 0 && end > begin) read_table(begin, end - begin, key_size);
  }
  std::ranges::sort(edges_, {}, &code::HiddenEdge::from);
}

// An entry of either table starts with two 32-bit distances, each from its own place.
void KernelPatches::read_table(std::uint64_t address, std::uint64_t size, std::size_t entry_size) {
  const Bytes table = binary_->contents_at(address);
  if (size % entry_size != 0 || size > table.size()) return;
  const auto pointer = [&](std::size_t at) {
    return address + at + load<std::int32_t>(&table[at], binary_->order());
  };
  for (std::size_t at = 0; at < size; at += entry_size)
    edges_.push_back({pointer(at), pointer(at + 4)});
}

// Until it is patched, the jump leads to a test, a branch and a jump, which all lead back.
void KernelPatches::add_feature_test(const code::Instruction& jump,
                                     std::vector<code::HiddenEdge>& edges) const {
  std::uint64_t address = jump.target();
  for (int step = 0; step < 3 && feature_tests_->holds(address); ++step) {
    const Bytes bytes = binary_->contents_at(address);
    if (bytes.empty()) return;
    const code::Instruction one = code::find_decoder(binary_->machine())->decode(bytes, address);
    if (one.has_target()) edges.push_back({jump.address, one.target()});
    address = one.end();
  }
}

void KernelPatches::add_edges(std::span<const code::Instruction> instructions,
                              std::vector<code::HiddenEdge>& edges) const {
  if (edges_.empty() && feature_tests_ == nullptr) return;
  auto edge = edges_.begin();
  for (const code::Instruction& instruction : instructions) {
    if (edge != edges_.end() && edge->from < instruction.address) {
      edge = std::ranges::lower_bound(edge, edges_.end(), instruction.address, {},
                                      &code::HiddenEdge::from);
    }
    for (; edge != edges_.end() && edge->from == instruction.address; ++edge) {
      edges.push_back(*edge);
      edges.push_back({instruction.address, instruction.end()});  // a jump may become a no-op
    }
    if (instruction.flow == code::Flow::jump && feature_tests_ != nullptr)
      add_feature_test(instruction, edges);
  }
}

}  // namespace dverg::module
