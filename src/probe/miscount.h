// Why a site may not hit once for each time that its line runs, or its function is called.
#pragma once

#include <cstdint>
#include <string_view>

namespace dverg::probe {

enum class Miscount : std::uint8_t { none, loop_head, join, repeated, vectorized, merged };

// It follows "it". Empty for `none`.
constexpr std::string_view describe(Miscount miscount) {
  switch (miscount) {
    case Miscount::none:
      return {};
    case Miscount::loop_head:
      return "hits on each pass of a loop that starts there";
    case Miscount::join:
      return "may hit too often, as it has no code of its own and other paths join there";
    case Miscount::repeated:
      return "may miss passes, as its code repeats, which may be a macro or an unrolled loop";
    case Miscount::vectorized:
      return "may miss passes, as vector instructions serve several at once";
    case Miscount::merged:
      return "may miss passes, as no instruction runs exactly once for each";
  }
  return {};
}

}  // namespace dverg::probe
