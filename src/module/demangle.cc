#include "module/demangle.h"

#include <algorithm>
#include <cstring>

#include "base/limits.h"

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

}  // namespace

bool demangle(std::string_view mangled, std::string& out, Detail detail) {
  if (!is_mangled(mangled) || mangled.size() > limits::mangled_name) return false;
  const std::size_t suffix = std::min(mangled.find('@'), mangled.size());
  std::string name(mangled.substr(0, suffix));
  const std::size_t start = out.size();
  Output output{out, start + limits::demangled_name};
  const auto run = [&](auto demangler, int options) {
    try {
      if (demangler(name.c_str(), options, Output::append, &output) != 0) return true;
    } catch (const TooLong&) {  // NOLINT(bugprone-empty-catch): it fails like any other.
    }
    out.resize(start);
    return false;
  };

  const bool rust = is_rust(name);
  if (rust) name.resize(std::min(name.find(".llvm."), name.size()));
  // The C++ demangler's own limit refuses every name over 1 KB, which templates often reach.
  const int options =
      (detail == Detail::with_parameters ? DMGL_PARAMS : 0) | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  const bool done =
      (rust && run(rust_demangle_callback, 0)) || run(cplus_demangle_v3_callback, options);
  if (done) out += mangled.substr(suffix);
  return done;
}

}  // namespace dverg::module
