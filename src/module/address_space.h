// The executable mappings of a process.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/search.h"
#include "module/image.h"

namespace dverg::module {

struct Mapping {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;     // exclusive
  std::uint64_t offset = 0;  // in the image, of the byte at `begin`
  std::shared_ptr<const Image> image;

  bool holds(std::uint64_t address) const { return address - begin < end - begin; }
  std::uint64_t offset_of(std::uint64_t address) const { return address - begin + offset; }
};

// At one instant. It never changes, so samples that share it may be handled in any order.
class AddressSpace {
 public:
  AddressSpace() = default;

  // In rising order, and disjoint.
  std::span<const Mapping> mappings() const { return mappings_; }
  // Null if no code is mapped there.
  const Mapping* find(std::uint64_t address) const {
    const std::size_t count =
        count_at_most(mappings(), address, [](const Mapping& mapping) { return mapping.begin; });
    return count != 0 && address < mappings_[count - 1].end ? &mappings_[count - 1] : nullptr;
  }
  std::uint32_t index_of(const Mapping& mapping) const {
    return static_cast<std::uint32_t>(&mapping - mappings_.data());
  }

 private:
  friend class AddressSpaceBuilder;
  std::vector<Mapping> mappings_;
};

// Follows a process over time. Copy it for a fork. For one thread at a time.
class AddressSpaceBuilder {
 public:
  // Replaces whatever was mapped in the range, as mmap does.
  void map(Mapping mapping);
  void unmap(std::uint64_t begin, std::uint64_t end);

  // The same object until the next change.
  const std::shared_ptr<const AddressSpace>& snapshot();

 private:
  std::map<std::uint64_t, Mapping> by_end_;
  std::shared_ptr<const AddressSpace> snapshot_;
};

}  // namespace dverg::module
