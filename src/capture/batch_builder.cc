#include "capture/batch_builder.h"

namespace dverg::capture {
namespace {

constexpr std::size_t batch_samples = 256;
// A process that keeps changing its mappings gives each sample its own copy of them.
constexpr std::size_t batch_mappings = 100'000;

}  // namespace

BatchBuilder::BatchBuilder(SampleBatch& batch) : batch_(&batch) {
  batch.samples.clear();
  batch.storage.clear();
  batch.samples.reserve(batch_samples);
}

bool BatchBuilder::is_full() const {
  return batch_->samples.size() >= batch_samples ||
         (mapping_count_ >= batch_mappings && !batch_->samples.empty());
}

Arena& BatchBuilder::arena() {
  if (arena_ == nullptr) {
    auto arena = std::make_shared<Arena>();
    arena_ = arena.get();
    batch_->storage.push_back(std::move(arena));
  }
  return *arena_;
}

std::span<std::uint64_t> BatchBuilder::make_chain(std::size_t length) {
  return length != 0 ? arena().make_array<std::uint64_t>(length) : std::span<std::uint64_t>();
}

void BatchBuilder::keep_block(const std::shared_ptr<const void>& block) {
  if (kept_.insert(block.get()).second) batch_->storage.push_back(block);
}

const module::AddressSpace* BatchBuilder::keep_space(
    const std::shared_ptr<const module::AddressSpace>& space) {
  if (kept_.insert(space.get()).second) {
    batch_->storage.push_back(space);
    mapping_count_ += space->mappings().size();
  }
  return space.get();
}

}  // namespace dverg::capture
