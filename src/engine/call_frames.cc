#include "dverg/call_frames.h"

#include <algorithm>

#include "arch/calling_convention.h"
#include "dwarf/expression_text.h"
#include "dwarf/frame_program.h"
#include "module/module.h"

namespace dverg {
namespace {

std::span<const std::string_view> register_names(std::uint16_t machine) {
  const arch::CallingConvention* convention = arch::find_convention(machine);
  return convention != nullptr ? convention->register_names : std::span<const std::string_view>();
}

void assign(CallFrameRow& to, const dwarf::FrameRow& from) {
  to.begin = from.begin;
  to.end = from.end;
  // The program keeps parts of earlier rules, as later instructions may take them up again.
  to.cfa = {.kind = from.cfa.kind};
  if (from.cfa.kind == CfaRule::Kind::expression) to.cfa.expression = from.cfa.expression;
  if (from.cfa.kind == CfaRule::Kind::register_offset) {
    to.cfa.base = from.cfa.base;
    to.cfa.offset = from.cfa.offset;
  }
  to.rules.assign(from.rules().begin(), from.rules().end());
  std::ranges::sort(to.rules, {}, &RegisterRule::number);
  to.return_address_is_signed = from.return_address_is_signed;
}

}  // namespace

CallFrameEntry::CallFrameEntry(const dwarf::FrameEntry& entry)
    : section_(entry.section),
      offset_(entry.offset),
      begin_(entry.begin),
      end_(entry.end),
      return_address_register_(entry.common.return_address_register),
      address_size_(entry.common.address_size),
      is_signal_frame_(entry.common.is_signal_frame) {}

std::string_view CallFrameEntry::section() const {
  return section_->is_eh_frame() ? ".eh_frame" : ".debug_frame";
}

void CallFrameEntry::for_each_row(const std::function<void(const CallFrameRow&)>& visit) const {
  constexpr std::size_t usual_rule_count = 16;
  CallFrameRow row;
  row.rules.reserve(usual_rule_count);
  dwarf::FrameProgram program;
  program.for_each_row(section_->entry_at(offset_), [&](const dwarf::FrameRow& next) {
    assign(row, next);
    visit(row);
  });
}

std::vector<CallFrameRow> CallFrameEntry::rows() const {
  std::vector<CallFrameRow> all;
  for_each_row([&](const CallFrameRow& row) { all.push_back(row); });
  return all;
}

std::optional<CallFrameRow> CallFrameEntry::row_at(std::uint64_t address) const {
  if (address < begin_ || address >= end_) return std::nullopt;
  dwarf::FrameProgram program;
  CallFrameRow row;
  assign(row, program.row_at(section_->entry_at(offset_), address));
  return row;
}

std::string CallFrameEntry::spell(std::span<const std::uint8_t> expression) const {
  return dwarf::spell_expression(Cursor(section_->region(), expression), {.address = address_size_},
                                 register_names(section_->machine()));
}

std::size_t CallFrames::size() const { return module_.state()->call_frames().size(); }

std::optional<CallFrameEntry> CallFrames::entry(std::size_t index) const {
  const std::optional<dwarf::FrameEntry> found = module_.state()->call_frames().entry(index);
  return found ? std::optional(CallFrameEntry(*found)) : std::nullopt;
}

std::optional<CallFrameEntry> CallFrames::entry_at(std::uint64_t address) const {
  const std::optional<dwarf::FrameEntry> found = module_.state()->call_frames().find(address);
  return found ? std::optional(CallFrameEntry(*found)) : std::nullopt;
}

std::optional<CallFrameRow> CallFrames::row_at(std::uint64_t address) const {
  const std::optional<CallFrameEntry> found = entry_at(address);
  return found ? found->row_at(address) : std::nullopt;
}

std::string CallFrames::register_name(std::uint64_t number) const {
  return dwarf::spell_register(number, register_names(module_.state()->binary().machine()));
}

}  // namespace dverg
