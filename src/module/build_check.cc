#include "module/build_check.h"

#include "base/format.h"
#include "elf/notes.h"

namespace dverg::module {
namespace {

// perf keeps 20 bytes: it cuts longer ids, and old versions pad shorter ones with zeros.
bool is_recorded_as(std::string id, const std::string& recorded) {
  constexpr std::size_t perf_digits = 40;
  if (!id.empty() && recorded.size() == perf_digits) id.resize(perf_digits, '0');
  return id == recorded;
}

}  // namespace

void check_build_id(const elf::File& file, const std::string& build_id) {
  if (build_id.empty()) return;
  const std::string found = to_hex(elf::build_id(file));
  if (is_recorded_as(found, build_id)) return;
  throw Error(ErrorCode::mismatch,
              format("it has changed, or is another file: its build id is {}, not the recorded {}",
                     found.empty() ? "missing" : found, build_id),
              {.file = file.path()});
}

}  // namespace dverg::module
