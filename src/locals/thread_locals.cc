// The ABI fixes the place of the program's block. Those of libraries are in the loader's tables,
// whose layout glibc publishes for debuggers in the `_thread_db_` symbols.
#include "locals/thread_locals.h"

#include <algorithm>

#include "elf/segments.h"
#include "locals/limits.h"
#include "locals/memory_reading.h"

namespace dverg::locals {
namespace {

constexpr std::uint64_t word = 8;
constexpr ThreadBlock not_found{.why = "thread-local, in a block that cannot be found"};
constexpr ThreadBlock not_made{.why = "thread-local, and not yet used by this thread"};

bool is_program(const elf::File& file) {
  const elf::Segment* dynamic = find_segment(file, PT_DYNAMIC);
  if (file.type() == ET_EXEC || dynamic == nullptr) return file.type() == ET_EXEC;
  const Bytes tags = file.loaded_bytes(dynamic->address);
  for (std::size_t at = 0; at + (2 * word) <= std::min(tags.size(), dynamic->file_size);
       at += 2 * word) {
    if (load<std::uint64_t>(&tags[at], file.order()) == DT_FLAGS_1)
      return (load<std::uint64_t>(&tags[at + word], file.order()) & DF_1_PIE) != 0;
  }
  return false;
}

class Loader {
 public:
  explicit Loader(const capture::ThreadView& thread) : thread_(&thread) {}

  ThreadBlock find(std::uint64_t thread_pointer, std::uint64_t dynamic_section) const {
    const Number offset_field = field("_thread_db_link_map_l_tls_offset");
    Number list = at(symbol("/ld-", "_rtld_global"),
                     field("_thread_db_rtld_global__dl_tls_dtv_slotinfo_list"));
    // A list has its length, the next list, and for each module a generation and a link map.
    for (std::uint64_t id = 0; list.value_or(0) != 0; list = at(list, word)) {
      const std::uint64_t length = at(list, 0).value_or(0);
      if (length == 0 || length > limits::thread_local_modules - id) break;
      for (std::uint64_t index = 1; index <= length; ++index, ++id) {
        const Number map = at(list, (2 * word * index) + word);
        if (at(map, 2 * word) != dynamic_section) continue;  // l_ld
        const Number offset = at(map, offset_field);
        if (!offset) return not_found;
        if (static_cast<std::int64_t>(*offset) > 0) return {thread_pointer - *offset};
        return allocated(thread_pointer, id, at(list, 2 * word * index));
      }
    }
    return not_found;
  }

 private:
  using Number = std::optional<std::uint64_t>;

  // A thread's vector may still hold the block of a closed library that had the same id.
  ThreadBlock allocated(std::uint64_t thread_pointer, std::uint64_t id, Number loaded_in) const {
    const Number vector = at(thread_pointer, word);
    const Number generation = at(vector, 0);
    if (!generation || !loaded_in) return not_found;
    if (*generation < *loaded_in) return not_made;
    const Number block = at(vector, 2 * word * id);
    if (!block) return not_found;
    return *block == 0 || (*block & 1) != 0 ? not_made : ThreadBlock{*block};
  }

  Number at(Number base, Number offset, unsigned size = word) const {
    return base && offset ? read_number(thread_->memory, *base + *offset, size) : std::nullopt;
  }

  // Its description is three numbers: bits, count and offset.
  Number field(std::string_view name) const { return at(symbol("/libc.so", name), 8, 4); }

  Number symbol(std::string_view file, std::string_view name) const {
    for (const module::Mapping& mapping : thread_->code.mappings()) {
      if (mapping.image->name().find(file) == std::string::npos) continue;
      const std::optional site = site_of(thread_->code, mapping.end - 1);
      const std::optional first = site ? site : site_of(thread_->code, mapping.begin);
      if (!first) continue;
      const std::vector found = first->module->symbol_search().named(name);
      if (!found.empty()) return found.front().address + first->bias;
    }
    return std::nullopt;
  }

  const capture::ThreadView* thread_;
};

}  // namespace

ThreadBlock find_thread_block(const capture::ThreadView& thread, const CodeSite& site) {
  const elf::File& binary = site.module->binary();
  const elf::Segment* block = find_segment(binary, PT_TLS);
  const std::optional pointer = thread.extra.thread_pointer;
  // The thread's control block starts with its own address.
  if (block == nullptr || !pointer || read_number(thread.memory, *pointer) != pointer)
    return not_found;
  if (is_program(binary)) {
    const std::uint64_t padding =
        (-block->address - block->memory_size) & (std::max<std::uint64_t>(block->alignment, 1) - 1);
    return {*pointer - block->memory_size - padding};
  }
  const elf::Segment* dynamic = find_segment(binary, PT_DYNAMIC);
  return dynamic != nullptr ? Loader(thread).find(*pointer, dynamic->address + site.bias)
                            : not_found;
}

}  // namespace dverg::locals
