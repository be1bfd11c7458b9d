#include "module/demangler_hazards.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <vector>

// Without this, the header declares a `basename` that conflicts with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace dverg::module {
namespace {

class PartCounter {
 public:
  PartCounter(const void* parts, std::size_t most)
      : first_(static_cast<const demangle_component*>(parts)), most_(most) {}

  // Stops counting a little past the most.
  std::size_t count(const demangle_component* part) {
    if (part == nullptr) return 0;
    const auto index = static_cast<std::size_t>(part - first_);
    if (index >= counts_.size()) counts_.resize(index + 1);
    if (counts_[index] != 0) return counts_[index];
    const std::size_t sum = std::min(count_below(*part), most_) + 1;
    return counts_[index] = sum;
  }

 private:
  std::size_t count_below(const demangle_component& part) {
    switch (part.type) {
      case DEMANGLE_COMPONENT_NAME:
      case DEMANGLE_COMPONENT_OPERATOR:
      case DEMANGLE_COMPONENT_BUILTIN_TYPE:
      case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
      case DEMANGLE_COMPONENT_FIXED_TYPE:
      case DEMANGLE_COMPONENT_SUB_STD:
      case DEMANGLE_COMPONENT_CHARACTER:
      case DEMANGLE_COMPONENT_NUMBER:
      case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
      case DEMANGLE_COMPONENT_FUNCTION_PARAM:
      case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return 0;
      case DEMANGLE_COMPONENT_LAMBDA:
      case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return count(part.u.s_unary_num.sub);
      case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return count(part.u.s_extended_operator.name);
      case DEMANGLE_COMPONENT_CTOR:
        return count(part.u.s_ctor.name);
      case DEMANGLE_COMPONENT_DTOR:
        return count(part.u.s_dtor.name);
      default:
        return count(part.u.s_binary.left) + count(part.u.s_binary.right);
    }
  }

  const demangle_component* first_;
  std::size_t most_;
  std::vector<std::size_t> counts_;
};

}  // namespace

std::size_t demangler_stack(std::string_view name) {
  // Rust's back-references can recur until the demangler's own limit of 1,024 levels.
  if (name.starts_with("_R")) return std::size_t{512} << 10;
  // Beside its recursion, it keeps a copy of each template for each reference to a parameter.
  constexpr std::size_t for_a_character = 256;
  constexpr std::size_t for_a_copy = 64;
  const auto templates = static_cast<std::size_t>(std::ranges::count(name, 'I'));
  std::size_t references = 0;
  for (std::size_t i = 1; i < name.size(); ++i) {
    if ((name[i - 1] == 'R' || name[i - 1] == 'O') && (name[i] == 'T' || name[i] == 'S'))
      ++references;
  }
  return (for_a_character * name.size()) + (for_a_copy * templates * references);
}

bool may_search_for_packs(std::string_view name) {
  // Each substitution can at most double the parts.
  constexpr std::ptrdiff_t few_substitutions = 12;
  const auto has = [&](std::string_view code) { return name.find(code) != std::string_view::npos; };
  return std::ranges::count(name, 'S') > few_substitutions && (has("Dp") || has("sp") || has("sZ"));
}

bool has_more_parts(const std::string& name, int options, std::size_t most) {
  void* parts = nullptr;
  const demangle_component* root = cplus_demangle_v3_components(name.c_str(), options, &parts);
  const std::unique_ptr<void, decltype(&std::free)> owner(parts, std::free);
  return PartCounter(parts, most).count(root) > most;
}

std::string without_huge_binders(std::string name) {
  // A binder is G, a number in base 62 and _, after the F of a function or the D of a `dyn`.
  constexpr std::size_t most_digits = 2;
  std::size_t digits = 0;
  bool is_ended = false;
  for (std::size_t i = name.size(); i-- > 1;) {
    const bool follows_type = name[i - 1] == 'F' || name[i - 1] == 'D';
    if (name[i] == 'G' && follows_type && is_ended && digits > most_digits) name[i] = 'g';
    ++digits;
    if (std::isalnum(static_cast<unsigned char>(name[i])) == 0) {
      is_ended = name[i] == '_';
      digits = 0;
    }
  }
  return name;
}

}  // namespace dverg::module
