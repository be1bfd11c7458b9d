// Computes terms in the frames of a stopped thread.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dverg/stack_frame.h"
#include "locals/call_proof.h"
#include "locals/plan.h"
#include "locals/thread_locals.h"

namespace dverg::locals {

struct LiveFrame {
  StackFrame frame;
  Registers registers;
  CodeSite site{};
  Plan* plan = nullptr;  // null if the frame is in no module
  std::vector<std::uint8_t> floating{};
  std::optional<ThreadBlock> block{};
  std::optional<bool> was_called_by_next{};
};

// It borrows all that it is given. Reasons are literals, or belong to the term.
class FrameInputs final : variables::TermInputs {
 public:
  FrameInputs(const capture::ThreadView& thread, std::span<LiveFrame> frames, bool is_core)
      : thread_(&thread), frames_(frames), proof_(thread), is_core_(is_core) {}

  variables::Reading number(std::size_t frame, const variables::Term& term);
  // The result borrows `bytes`.
  variables::TextReading text(std::size_t frame, const variables::TextRequest& request,
                              std::string& bytes);

 private:
  using Number = std::optional<std::uint64_t>;

  Number leaf(const variables::Term& term) const override;
  Number load(const variables::Term& term, std::uint64_t address) const override;
  bool read(const variables::Term& place, std::uint64_t address,
            std::span<std::uint8_t> into) const;
  bool read_wide(std::uint64_t number, std::uint64_t offset, std::span<std::uint8_t> into) const;
  Number register_value(std::uint64_t number) const;
  Number entry_value(std::uint64_t number) const;
  Number in_caller(const variables::Term& term) const;
  bool was_called_by_next(const CallPlan& call) const;
  Number fail(std::string_view why) const;

  const capture::ThreadView* thread_;
  std::span<LiveFrame> frames_;
  mutable CallProof proof_;
  bool is_core_;
  mutable std::size_t index_ = 0;
  mutable unsigned steps_ = 0;
  mutable std::string_view why_;
};

}  // namespace dverg::locals
