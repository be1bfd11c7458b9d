#include "module/demangle.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/stack.h"
#include "module/demangler_hazards.h"
#include "module/limits.h"

// Without this, the header declares a `basename` that conflicts with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace dverg::module {
namespace {

// Rust's older scheme is valid C++, but for its last component: "17h", 16 hex digits.
bool is_rust(std::string_view name) {
  constexpr std::size_t hash_size = 16;
  if (name.starts_with("_R")) return true;
  const std::size_t mark = name.rfind("17h");
  if (!name.starts_with("_ZN") || mark == std::string_view::npos) return false;
  const std::string_view rest = name.substr(mark + 3);
  return rest.find_first_not_of("0123456789abcdef") == hash_size && rest[hash_size] == 'E';
}

// Substitutions let a short name expand without bound, and the demangler offers no way to stop.
// It holds nothing but stack while it prints, so an exception may pass through it.
struct TooLong : std::exception {};

struct Output {
  std::string& text;
  std::size_t limit;

  static void append(const char* piece, std::size_t size, void* self) {
    auto& output = *static_cast<Output*>(self);
    if (output.text.size() > output.limit) throw TooLong();
    output.text.append(piece, size);
  }
};

enum class Outcome : std::uint8_t { done, invalid, too_long };

Outcome print(auto demangler, const std::string& name, int options, std::size_t most,
              std::string& out) {
  const std::size_t start = out.size();
  Output output{out, start + most};
  Outcome outcome = Outcome::invalid;
  try {
    if (demangler(name.c_str(), options, Output::append, &output) != 0) return Outcome::done;
  } catch (const TooLong&) {
    outcome = Outcome::too_long;
  }
  out.resize(start);
  return outcome;
}

bool print_rust(const std::string& name, std::size_t most, std::string& out) {
  if (name.starts_with("_R")) {
    const std::string harmless = without_huge_binders(name);
    std::string unused;
    if (harmless != name &&
        print(rust_demangle_callback, harmless, 0, most, unused) != Outcome::done)
      return false;
  }
  return print(rust_demangle_callback, name, 0, most, out) == Outcome::done;
}

bool print_cpp(const std::string& name, Detail detail, std::size_t most, std::string& out) {
  // The demangler's own limit refuses every name over 1 KB, which templates often reach.
  const int options =
      (detail == Detail::with_parameters ? DMGL_PARAMS : 0) | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  // Counting the parts parses the name again, which only pays for one that is long in print.
  if (!may_search_for_packs(name)) {
    const Outcome outcome =
        print(cplus_demangle_v3_callback, name, options, limits::freely_demangled, out);
    if (outcome != Outcome::too_long) return outcome == Outcome::done;
  }
  return !has_more_parts(name, options, most) &&
         print(cplus_demangle_v3_callback, name, options, most, out) == Outcome::done;
}

}  // namespace

bool demangle(std::string_view mangled, std::string& out, Detail detail) {
  if (!is_mangled(mangled) || mangled.size() > limits::mangled_name) return false;
  const std::size_t suffix = std::min(mangled.find('@'), mangled.size());
  std::string name(mangled.substr(0, suffix));
  const bool rust = is_rust(name);
  if (rust) name.resize(std::min(name.find(".llvm."), name.size()));
  const std::size_t stack = demangler_stack(name);
  if (stack > limits::demangler_stack) return false;

  const std::size_t most = limits::freely_demangled + (limits::demangling_ratio * name.size());
  bool done = false;
  const auto work = [&] {
    done = (rust && print_rust(name, most, out)) || print_cpp(name, detail, most, out);
  };
  run_with_stack(stack, std::ref(work));
  if (done) out += mangled.substr(suffix);
  return done;
}

}  // namespace dverg::module
