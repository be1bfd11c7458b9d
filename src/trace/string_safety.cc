#include "trace/string_safety.h"

#include <sys/utsname.h>

#include <array>
#include <charconv>

#include "capture/procfs.h"

namespace dverg::trace {
namespace {

using Version = std::array<unsigned, 3>;

Version parse_version(std::string_view text) {
  Version version{};
  for (unsigned& number : version) {
    const char* const begin = std::to_address(text.begin());
    text.remove_prefix(std::from_chars(begin, begin + text.size(), number).ptr - begin);
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  return version;
}

}  // namespace

bool cuts_long_records(std::string_view release, std::string_view version) {
  // Debian's release names only the series.
  constexpr std::string_view debian = " Debian ";
  const std::size_t at = version.find(debian);
  const Version own =
      parse_version(at == std::string_view::npos ? release : version.substr(at + debian.size()));
  for (const Version& first : {Version{6, 1, 118}, Version{6, 6, 59}, Version{6, 11, 6}}) {
    if (own[0] == first[0] && own[1] == first[1]) return own >= first;
  }
  return own >= Version{6, 12, 0};
}

bool survives_long_records() {
  utsname names{};
  ::uname(&names);
  return cuts_long_records(names.release, names.version) &&
         capture::read_proc_file("/proc/sys/kernel/panic_on_warn").starts_with('0');
}

}  // namespace dverg::trace
