// A function's instructions, in basic blocks, with the ways between them.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "code/decoder.h"
#include "elf/file.h"

namespace dverg::code {

struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// A way that no instruction shows: to an exception's landing pad, or one that the kernel patches
// in.
struct HiddenEdge {
  std::uint64_t from = 0;  // the instruction
  std::uint64_t to = 0;
};

struct FunctionCode {
  std::vector<Span> parts{};  // the cold ones too, in any order
  std::uint64_t entry = 0;
  // Each may be null. The first may rewrite a jump or call that leaves the function.
  std::function<void(Instruction&)> see_through_thunk{};
  std::function<bool(const Instruction& call)> never_returns{};
  std::function<std::vector<HiddenEdge>(std::span<const Instruction>)> hidden_edges{};
};

using BlockId = std::uint32_t;

struct Block {
  using Ids = absl::InlinedVector<BlockId, 4>;

  // Indexes of instructions. A call ends a block only if it never returns or has a landing pad.
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  Ids successors{};
  Ids predecessors{};
  bool is_reachable = false;  // from the entry
  // It ends in a jump to a computed address that no table explains: a tail call, or a computed
  // goto. Its successors are the labels whose addresses are taken, and what nothing leads to.
  bool has_unknown_exit = false;
};

class FlowGraph {
 public:
  // Empty if the file lacks the code, as a debug file does, or there is no decoder for it. Throws
  // `Error` past a limit.
  static std::optional<FlowGraph> build(const elf::File& binary, const FunctionCode& function);

  const Decoder& decoder() const { return *decoder_; }
  // Both by rising address.
  std::span<const Instruction> instructions() const { return instructions_; }
  std::span<const Block> blocks() const { return blocks_; }
  std::span<const Instruction> instructions(const Block& block) const {
    return instructions().subspan(block.first, block.end - block.first);
  }
  BlockId entry() const { return entry_; }
  // The reachable blocks, each before its successors except along loops.
  std::span<const BlockId> reverse_postorder() const { return order_; }

  // Empty unless an instruction starts there.
  std::optional<std::uint32_t> index_of(std::uint64_t address) const;
  std::optional<std::uint32_t> index_holding(std::uint64_t address) const;
  BlockId block_of(std::uint32_t instruction) const;
  // Whether the instruction reads a table of this function's own addresses, to jump through it.
  bool reads_jump_table(std::uint32_t instruction) const;

 private:
  class Builder;

  const Decoder* decoder_ = nullptr;
  std::vector<Instruction> instructions_;
  std::vector<Block> blocks_;
  std::vector<BlockId> order_;
  std::vector<std::uint32_t> table_reads_;
  BlockId entry_ = 0;
};

}  // namespace dverg::code
