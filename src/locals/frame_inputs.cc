#include "locals/frame_inputs.h"

#include <algorithm>
#include <array>

#include "arch/calling_convention.h"
#include "locals/limits.h"
#include "locals/wide_registers.h"
#include "unwind/thread_memory.h"

namespace dverg::locals {
namespace {

using variables::Term;

constexpr std::uint64_t page_size = 4096;
constexpr std::string_view not_passed = "optimized out, and the caller kept no copy";
constexpr std::string_view not_saved = "in a register that the call did not save";
constexpr std::string_view not_read = "in a register that was not captured";

}  // namespace

FrameInputs::Number FrameInputs::fail(std::string_view why) const {
  why_ = why;
  return std::nullopt;
}

variables::Reading FrameInputs::number(std::size_t frame, const Term& term) {
  if (!term.is_known()) return {.why = term.reason()};
  index_ = frame;
  steps_ = 0;
  why_ = "a division by zero";  // the one failure that no input reports
  const Number result = evaluate(term, *this);
  return result ? variables::Reading{*result} : variables::Reading{.why = why_};
}

variables::TextReading FrameInputs::text(std::size_t frame, const variables::TextRequest& request,
                                         std::string& bytes) {
  const variables::Reading start = number(frame, request.address);
  if (!start.why.empty()) return {.why = start.why};
  const std::size_t most = request.size != 0 ? request.size : request.longest + 1;
  std::array<std::uint8_t, 256> chunk{};
  while (bytes.size() < most) {
    // No chunk crosses a page, behind which readable memory may end.
    const std::uint64_t address = start.number + bytes.size();
    const std::span part = std::span(chunk).first(
        std::min<std::size_t>(most - bytes.size(), chunk.size() - (address % chunk.size())));
    if (!read(request.address, address, part))
      return {bytes, why_, request.is_pointer ? Number(start.number) : std::nullopt};
    const std::string_view piece = as_text(part);
    const std::size_t end = request.size == 0 ? piece.find('\0') : std::string_view::npos;
    bytes += piece.substr(0, end);
    if (end != std::string_view::npos) return {bytes};
  }
  if (request.size != 0) return {bytes};
  bytes.pop_back();
  return {bytes, "too long"};
}

FrameInputs::Number FrameInputs::leaf(const Term& term) const {
  LiveFrame& frame = frames_[index_];
  switch (term.kind()) {
    case Term::Kind::register_:
      return register_value(term.number());
    case Term::Kind::entry_register:
      return entry_value(term.number());
    case Term::Kind::thread_local_:
      if (!frame.block) frame.block = find_thread_block(*thread_, frame.site);
      return frame.block->why.empty() ? frame.block->address + term.number()
                                      : fail(frame.block->why);
    default:
      return term.number() + frame.site.bias;
  }
}

FrameInputs::Number FrameInputs::register_value(std::uint64_t number) const {
  if (number >= register_bytes) return 0;
  const LiveFrame& frame = frames_[index_];
  for (std::size_t index = index_;; --index) {
    const LiveFrame& one = frames_[index];
    if (const Number value = one.registers.get(number)) return value;
    const bool is_general =
        number < arch::convention_of(one.registers.architecture()).register_names.size();
    if (!is_general || !one.frame.is_return_address ||
        one.frame.origin == FrameOrigin::frame_pointer)
      break;
    const code::RegisterSet bit = code::only(static_cast<code::Register>(number));
    const std::uint64_t place = frames_[index - 1].frame.instruction();
    if ((proof_.untouched_by(one.frame.address) & bit) == 0 &&
        (proof_.untouched_until(one.frame.address, place) & bit) == 0) {
      break;
    }
  }
  std::array<std::uint8_t, 8> bytes{};
  if (is_x87(frame.site.module->binary().machine(), number))
    return fail("computed in floating point");
  if (!read_wide(number, 0, bytes)) return std::nullopt;
  return dverg::load<std::uint64_t>(bytes.data(), std::endian::little);
}

bool FrameInputs::read_wide(std::uint64_t number, std::uint64_t offset,
                            std::span<std::uint8_t> into) const {
  const LiveFrame& frame = frames_[index_];
  const std::vector bytes =
      wide_register(frame.site.module->binary().machine(), frame.floating, number);
  if (offset > bytes.size() || into.size() > bytes.size() - offset) {
    why_ = frame.frame.is_return_address ? not_saved : not_read;
    return false;
  }
  std::ranges::copy(Bytes(bytes).subspan(offset, into.size()), into.begin());
  return true;
}

bool FrameInputs::read(const Term& place, std::uint64_t address,
                       std::span<std::uint8_t> into) const {
  const Term& base = place.kind() == Term::Kind::operation ? place.left() : place;
  if (base.kind() == Term::Kind::register_ && base.number() >= register_bytes)
    return read_wide(base.number() - register_bytes, address, into);
  if (unwind::read_memory(thread_->state, address, into)) return true;
  if (thread_->memory != nullptr && thread_->memory->read(address, into)) return true;
  why_ = is_core_ ? "in memory that the core lacks" : "in unreadable memory";
  if (thread_->memory == nullptr) why_ = "in memory that other threads were free to change";
  if (address < page_size) why_ = "behind a null pointer";
  return false;
}

FrameInputs::Number FrameInputs::load(const Term& term, std::uint64_t address) const {
  std::array<std::uint8_t, 8> bytes{};
  if (!read(term.left(), address, std::span(bytes).first(term.size()))) return std::nullopt;
  return dverg::load<std::uint64_t>(bytes.data(), std::endian::little);
}

FrameInputs::Number FrameInputs::in_caller(const Term& term) const {
  ++index_;
  const Number value = evaluate(term, *this);
  --index_;
  return value;
}

bool FrameInputs::was_called_by_next(const CallPlan& call) const {
  LiveFrame& frame = frames_[index_];
  if (!frame.was_called_by_next) {
    const std::uint64_t entry = frame.plan->entry + frame.site.bias;
    Number callee = in_caller(call.target);
    if (!callee) callee = proof_.callee(frames_[index_ + 1].frame.address);
    frame.was_called_by_next = callee == entry && !proof_.may_reenter(entry);
  }
  return *frame.was_called_by_next;
}

FrameInputs::Number FrameInputs::entry_value(std::uint64_t number) const {
  const LiveFrame& frame = frames_[index_];
  if (index_ + 1 == frames_.size() || ++steps_ > limits::entry_value_steps) return fail(not_passed);
  const LiveFrame& caller = frames_[index_ + 1];
  if (!frame.plan->function || caller.plan == nullptr || !caller.plan->function ||
      !caller.frame.is_return_address || caller.frame.origin == FrameOrigin::frame_pointer) {
    return fail(not_passed);
  }
  std::optional<CallPlan>& call = caller.plan->call;
  if (!call) call = plan_call(*caller.site.module, *caller.plan->function, caller.site.address + 1);
  const auto argument =
      std::ranges::find(call->arguments, number, &CallPlan::Argument::register_number);
  const Number value =
      argument != call->arguments.end() ? in_caller(argument->value) : std::nullopt;
  if (!value) return fail(not_passed);
  return was_called_by_next(*call) ? value
                                   : fail("optimized out, and a tail call may have come between");
}

}  // namespace dverg::locals
