#include "capture/running_kernel.h"

#include <sstream>

#include "base/format.h"
#include "capture/kallsyms.h"
#include "capture/procfs.h"
#include "elf/notes.h"

namespace dverg::capture {

std::string running_build_id(std::string_view kernel_module) {
  const std::string notes = read_proc_file(
      kernel_module.empty() ? "/sys/kernel/notes"
                            : format("/sys/module/{}/notes/.note.gnu.build-id", kernel_module));
  return to_hex(elf::build_id_in_notes(as_bytes(notes)));
}

std::vector<MappingRecord> running_kernel_mappings() {
  std::vector<MappingRecord> mappings;
  try {
    const Kallsyms symbols("/proc/kallsyms");
    const std::optional<std::uint64_t> begin = symbols.address_of("_stext");
    const std::optional<std::uint64_t> end = symbols.address_of("_etext");
    if (!begin || !end) return {};
    mappings.push_back(
        {.begin = *begin, .end = *end, .offset = *begin, .file = {"[kernel.kallsyms]_stext"}});
  } catch (const Error&) {
    return {};
  }
  // ext4 983040 1 - Live 0xffffffffc0400000
  std::istringstream lines(read_proc_file("/proc/modules"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    std::string skipped;
    std::uint64_t size = 0;
    std::uint64_t begin = 0;
    if (words >> name >> size >> skipped >> skipped >> skipped >> std::hex >> begin) {
      mappings.push_back({.begin = begin,
                          .end = begin + size,
                          .file = {format("[{}]", name), running_build_id(name)}});
    }
  }
  return mappings;
}

}  // namespace dverg::capture
