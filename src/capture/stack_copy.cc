#include "capture/stack_copy.h"

#include <elf.h>

#include <algorithm>
#include <array>

#include "arch/calling_convention.h"
#include "base/limits.h"

namespace dverg::capture {
namespace {

// A leaf function may save registers below the stack pointer.
constexpr std::uint64_t red_zone = 128;
// Also how far below its stack an overflow may have put the stack pointer.
constexpr std::uint64_t largest_guard = 1 << 20;

// Otherwise it may be a heap, in which a coroutine or a signal handler has its stack.
bool is_only_a_stack(std::span<const MemoryArea> areas, std::size_t index) {
  if (areas[index].name == "[stack]") return true;
  if (index == 0) return false;
  const MemoryArea& below = areas[index - 1];
  return below.flags == 0U && below.end == areas[index].begin &&
         below.end - below.begin <= largest_guard;
}

// Unwinding would find the contexts that the kernel saved for signal handlers, but too slowly for
// a stopped thread, so they are known by their shape. A false find only copies more.
template <typename Word>
std::vector<std::uint64_t> interrupted_stack_pointers(const arch::CallingConvention& convention,
                                                      std::uint64_t address, Bytes stack) {
  const arch::RegisterLayout layout = convention.signal_registers;
  const std::size_t saved = std::ranges::find(layout, convention.stack_pointer) - layout.begin();
  // In words, from uc_stack to the registers. AArch64 has the signal mask between them.
  const std::size_t lead = convention.architecture == Architecture::aarch64 ? 21 : 3;
  const auto word = [&](std::size_t index) { return load<Word>(&stack[index * sizeof(Word)]); };

  std::vector<std::uint64_t> found;
  const std::size_t count = stack.size() / sizeof(Word);
  for (std::size_t at = lead; at + std::max<std::size_t>(saved, 17) < count; ++at) {
    // uc_stack describes the alternate stack, on which the context itself lies.
    const std::uint64_t base = word(at - lead);
    const std::uint64_t size = word(at - lead + 2);
    const std::uint64_t stack_pointer = word(at + saved);
    constexpr std::uint32_t mode_flags = 0x8000'0001;  // SS_AUTODISARM, SS_ONSTACK
    bool is_context = address + (at * sizeof(Word)) - base < size && size <= limits::stack_copy &&
                      (static_cast<std::uint32_t>(word(at - lead + 1)) & ~mode_flags) == 0 &&
                      stack_pointer - base >= size;
    if constexpr (sizeof(Word) == 4) {
      // Without SA_SIGINFO, i386 saves no uc_stack. It does save cs, and the stack pointer twice.
      const Word code_segment = word(at + 15) & 0xffff;
      is_context |=
          (code_segment == 0x23 || code_segment == 0x73) && word(at + 17) == stack_pointer;
    }
    if (is_context) found.push_back(stack_pointer);
  }
  return found;
}

}  // namespace

StackCopy::StackCopy(const Registers& registers, std::span<const MemoryArea> areas,
                     const LiveMemory& memory) {
  const arch::CallingConvention& convention = arch::convention_of(registers.architecture());
  const auto search = convention.word_size == 8 ? interrupted_stack_pointers<std::uint64_t>
                                                : interrupted_stack_pointers<std::uint32_t>;
  copy(registers.stack_pointer().value_or(0), areas, memory);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    for (const std::uint64_t next : search(convention, pieces_[i].address, pieces_[i].bytes)) {
      std::array<std::uint8_t, 1> byte{};
      if (pieces_.size() < limits::stacks_per_thread && !read(next, byte))
        copy(next, areas, memory);
    }
  }
}

void StackCopy::copy(std::uint64_t stack_pointer, std::span<const MemoryArea> areas,
                     const LiveMemory& memory) {
  auto area = std::ranges::upper_bound(areas, stack_pointer, {}, &MemoryArea::end);
  if (area != areas.end() && area->flags == 0U) ++area;
  if (area == areas.end() || (*area->flags & PF_W) == 0) return;
  if (area->begin > stack_pointer && area->begin - stack_pointer > largest_guard) return;

  const std::uint64_t begin = std::max(area->begin + red_zone, stack_pointer / 8 * 8) - red_zone;
  const std::uint64_t most = is_only_a_stack(areas, area - areas.begin())
                                 ? limits::stack_copy
                                 : limits::unbounded_stack_copy;
  // Static storage runs on from the file's last page into an area of its own.
  std::uint64_t end = area->end;
  const auto next = area + 1;
  if (area->is_file() && next != areas.end() && next->begin == end && !next->is_file()) {
    end = next->end;
  }
  Piece piece{begin, std::vector<std::uint8_t>(std::min(end - begin, most))};
  piece.bytes.resize(memory.read_some(begin, piece.bytes));
  pieces_.push_back(std::move(piece));
}

ThreadState StackCopy::state(const Registers& registers) const {
  if (pieces_.empty()) return {registers};
  return {registers, pieces_.front().address, pieces_.front().bytes, this};
}

bool StackCopy::read(std::uint64_t address, std::span<std::uint8_t> into) const {
  for (const Piece& piece : pieces_) {
    const std::uint64_t offset = address - piece.address;
    if (offset > piece.bytes.size() || into.size() > piece.bytes.size() - offset) continue;
    std::ranges::copy(Bytes(piece.bytes).subspan(offset, into.size()), into.begin());
    return true;
  }
  return false;
}

}  // namespace dverg::capture
