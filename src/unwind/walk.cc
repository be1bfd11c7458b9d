#include "unwind/walk.h"

#include <algorithm>
#include <array>
#include <bit>

#include "module/module.h"
#include "unwind/thread_memory.h"

namespace dverg::unwind {

WalkContext::WalkContext(const ThreadState& walked, const module::AddressSpace& mappings)
    : thread(walked),
      space(mappings),
      convention(arch::convention_of(walked.registers.architecture())),
      address_bits(~thread.signature_bits) {
  const bool may_be_signed = convention.architecture == Architecture::aarch64;
  if (may_be_signed && thread.signature_bits == 0 && !space.mappings().empty()) {
    address_bits = ~std::uint64_t{0} >> std::countl_zero(space.mappings().back().end | 1);
  }
}

std::optional<std::uint64_t> WalkContext::word_at(std::uint64_t address) const {
  return read_number(thread, address, convention.word_size);
}

bool WalkContext::read_code(std::uint64_t address, std::span<std::uint8_t> into) const {
  const module::Mapping* mapping = space.find(address);
  if (mapping == nullptr) return false;
  const std::optional in_module = mapping->image->code_address(mapping->offset_of(address));
  if (!in_module) return read_memory(thread, address, into);
  const Bytes code = mapping->image->module()->binary().loaded_bytes(*in_module);
  if (code.size() < into.size()) return false;
  std::ranges::copy(code.first(into.size()), into.begin());
  return true;
}

std::optional<arch::CallInstruction> WalkContext::call_before(std::uint64_t address) const {
  const module::Mapping* mapping = space.find(address - 1);
  if (mapping == nullptr) return std::nullopt;
  std::array<std::uint8_t, 8> bytes{};
  // There may be fewer bytes before the address, at the start of a segment.
  for (std::size_t size = std::min(bytes.size(), address - mapping->begin); size != 0; --size) {
    const std::span code = std::span(bytes).first(size);
    if (read_code(address - size, code)) return convention.call_before(code);
  }
  if (mapping->image->module() != nullptr) return std::nullopt;
  return arch::CallInstruction{};
}

const arch::SignalReturn* WalkContext::signal_return_at(std::uint64_t address) const {
  for (const arch::SignalReturn& candidate : convention.signal_returns) {
    std::array<std::uint8_t, 16> bytes{};
    const std::span code = std::span(bytes).first(candidate.code.size());
    if (read_code(address - candidate.position, code) && as_text(code) == candidate.code) {
      return &candidate;
    }
  }
  return nullptr;
}

Registers WalkContext::preserved(const Registers& callee) const {
  Registers caller = callee;
  for (unsigned number = 0; number < Registers::capacity; ++number) {
    if ((convention.preserved >> number & 1) == 0) caller.forget(number);
  }
  return caller;
}

}  // namespace dverg::unwind
