// All that the decoder does with the records of one probe.
#pragma once

#include <deque>
#include <optional>

#include "trace/decoder.h"
#include "trace/formula.h"
#include "trace/inputs.h"

namespace dverg::trace {

// One spec at one site.
struct SiteProgram {
  HitSource source{};
  variables::ValueLayout values{};
  std::optional<Formula> condition{};
  std::optional<Formula> count_by{};
  // At an exit of a function that makes tail calls: the probe at its entry.
  std::uint32_t call_start = no_index;
  bool is_shared_exit = false;  // so only a call that began there counts
};

struct ProbeProgram {
  InputProgram inputs{};
  std::deque<SiteProgram> sites{};  // in the order in which the source passes them
  // At the entry of a function whose entry values are needed: the numbers to remember, under the
  // number that is the call frame address.
  std::vector<std::uint32_t> entry_values{};
  std::uint32_t frame = no_index;
  // At the entry and the exits of a function that makes tail calls: the numbers that tell its call
  // from others.
  std::uint32_t stack = no_index;
  std::uint32_t return_address = no_index;
  bool starts_call = false;
};

// Fills in its `text` and `json`.
void print_once(HitSource& source);

}  // namespace dverg::trace
