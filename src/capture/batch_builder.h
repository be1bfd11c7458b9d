#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/arena.h"
#include "base/hash_map.h"
#include "capture/sample.h"

namespace dverg::capture {

// Fills a batch, and has it keep what its samples point to.
class BatchBuilder {
 public:
  // Empties the batch.
  explicit BatchBuilder(SampleBatch& batch);

  bool is_full() const;
  void add(const Sample& sample) { batch_->samples.push_back(sample); }
  std::span<std::uint64_t> make_chain(std::size_t length);
  const Registers* keep_registers(const Registers& registers) { return arena().make(registers); }
  void keep_block(const std::shared_ptr<const void>& block);
  const module::AddressSpace* keep_space(const std::shared_ptr<const module::AddressSpace>& space);

 private:
  Arena& arena();

  SampleBatch* batch_;
  Arena* arena_ = nullptr;
  HashSet<const void*> kept_;
  std::size_t mapping_count_ = 0;
};

}  // namespace dverg::capture
