// From a spec's point to the instructions that stand for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/location.h"
#include "module/module.h"
#include "probe/miscount.h"
#include "probe/spec.h"
#include "variables/scopes.h"

namespace dverg::probe {

class Target;

// An SDT marker. Its addresses are corrected for prelinking.
struct Marker {
  std::string_view provider{};
  std::string_view name{};
  std::string_view arguments{};  // in the assembler's syntax: "-4@%edi 8@-16(%rbp)"
  std::uint64_t address = 0;
  std::uint64_t semaphore = 0;  // its address; 0 if there is none
};

// Its views are borrowed from the module.
struct Site {
  std::uint64_t address = 0;
  // Empty where no debug info covers the code.
  std::optional<variables::CodePoint> point{};
  std::string_view function{};  // qualified; the inlined one, if the site lies in an inlined call
  SourceLine source{};          // empty if it is not known
  // The first instruction of a function that is not inlined: the calling convention holds there.
  bool is_function_entry = false;
  // To be probed when the function returns. The address is its entry.
  bool is_return = false;
  std::optional<Marker> marker{};
  // Set at the entry of a copy such as f.isra.0, in place of `is_function_entry`. The compiler may
  // have changed how it takes its parameters, and dropped its result.
  bool is_clone_entry = false;
  Miscount miscount = Miscount::none;
};

struct SiteOptions {
  // Then a function's site moves past its prologue, if a parameter can be read only there.
  bool reads_variables = false;
  // Where else the source files are, for a `;pattern`.
  std::vector<std::string> source_dirs{};
  // Given if probes are to be set. Then each miscount leaves a warning, and a site on an
  // instruction that the target refuses may get the address of a neighbour, while its point stays.
  const Target* target = nullptr;
};

// By rising address, and never empty. Two sites share an address only if they lie in different
// inlined calls or at different lines. Copies that had to be left out leave a warning in the
// module. Throws `Error`: `not_found`, with near names, if there is no such function, file, line or
// marker.
std::vector<Site> find_sites(const module::Module& module, const Spec& spec,
                             const SiteOptions& options = {});

}  // namespace dverg::probe
