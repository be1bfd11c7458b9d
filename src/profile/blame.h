// Which instruction a sample is about. An interrupt lets the oldest unfinished instruction
// complete, so a sample that is not precise lands on the one after that which was slow.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "access/survey.h"
#include "dverg/fields.h"

namespace dverg::profile {

struct Blame {
  SampleKind kind = SampleKind::unknown;
  std::uint32_t instruction = 0;
  const access::Answer* answer = nullptr;  // null unless it has a memory operand
  bool is_only_way = true;                 // no other instruction can have run just before
};

// For one function, which it borrows.
class Blamer {
 public:
  explicit Blamer(const access::Surveyed& function);

  // First, all of the function's samples. They tell which ways into a block are taken.
  void count(std::uint32_t instruction, std::uint64_t samples);

  Blame exactly(std::uint32_t instruction) const;
  Blame before(std::uint32_t instruction) const;
  // The accesses of the instruction's basic block, which run whenever it does.
  std::span<const access::Answer> beside(std::uint32_t instruction) const;

 private:
  std::span<const access::Answer> answers(std::uint32_t first, std::uint32_t end) const;
  Blame having_run(std::uint32_t instruction) const;
  Blame before_block(code::BlockId id) const;

  const code::FlowGraph* graph_;
  std::span<const access::Answer> answers_;
  std::vector<std::uint64_t> block_samples_;
};

}  // namespace dverg::profile
