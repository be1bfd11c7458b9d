#include "module/name_query.h"

#include <fnmatch.h>

#include <algorithm>
#include <ranges>

#include "base/spelling.h"
#include "dwarf/declarations.h"
#include "module/demangle.h"
#include "module/module.h"

namespace dverg::module {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view anonymous = "(anonymous namespace)";

bool is_glob(std::string_view text) {
  return operator_size(text, 0) == 0 && text.find_first_of("*?[") != npos;
}

bool glob_matches(std::string_view glob, std::string_view text) {
  return fnmatch(std::string(glob).c_str(), std::string(text).c_str(), 0) == 0;
}

// At each "::" outside brackets.
std::vector<std::string> split_scopes(std::string_view name) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (std::size_t i = 0; i < name.size();) {
    if (name.substr(i).starts_with("[abi:")) {
      i = std::min(name.find(']', i), name.size()) + 1;
    } else if (depth == 0 && name.substr(i).starts_with("::")) {
      parts.emplace_back();
      i += 2;
    } else {
      const std::size_t size = std::max<std::size_t>(operator_size(name, i), 1);
      if (name[i] == '<' || name[i] == '(') ++depth;
      if (name[i] == '>' || name[i] == ')') --depth;
      parts.back() += name.substr(i, size);
      i += size;
    }
  }
  return parts;
}

// Without template arguments and parameters.
std::string_view stem(std::string_view part) {
  const std::size_t size = operator_size(part, 0);
  return part.substr(0, size != 0 ? size : part.find_first_of("<(", 1));
}

// Where the last parameter list opens, if only qualifiers follow it.
std::size_t parameters_start(std::string_view name) {
  const std::size_t close = name.rfind(')');
  if (close == npos || name.find_first_of(":>", close) != npos) return npos;
  int depth = 0;
  for (std::size_t i = close; i > 0; --i) {
    depth += static_cast<int>(name[i] == ')') - static_cast<int>(name[i] == '(');
    if (depth == 0) return name.substr(0, i).ends_with("operator") ? npos : i;
  }
  return npos;
}

bool part_matches(std::string_view typed, std::string_view part) {
  const std::string_view wanted = stem(typed);
  if (is_glob(wanted) ? !glob_matches(wanted, stem(part))
                      : plain_spelling(wanted) != plain_spelling(stem(part))) {
    return false;
  }
  const std::string_view arguments = typed.substr(wanted.size());
  return arguments.empty() || arguments == "<*>" ||
         plain_spelling(arguments) == plain_spelling(part.substr(stem(part).size()));
}

// The source does not write these: the standard libraries' inline namespaces, and unnamed ones.
bool is_unwritten(std::string_view scope) {
  return scope == anonymous || scope == "__cxx11" || scope == "__1";
}

}  // namespace

std::size_t operator_size(std::string_view text, std::size_t at) {
  constexpr std::string_view keyword = "operator";
  // Longer ones first.
  constexpr std::string_view signs[] = {
      "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=",
      "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<",
      ">",   "=",   "!",   "&",   "|",  "+",  "-",  "*",  "/",  "%",  "^",  "~",  ","};
  if (!text.substr(at).starts_with(keyword) || (at != 0 && is_word(text[at - 1]))) return 0;
  const std::size_t after = at + keyword.size();
  std::size_t end = std::min(text.find_first_not_of(' ', after), text.size());
  for (const std::string_view sign : signs) {
    if (text.substr(end).starts_with(sign)) return end + sign.size() - at;
  }
  if (end == after) return 0;
  while (end < text.size() && is_word(text[end])) ++end;
  return end + (text.substr(end).starts_with("[]") ? 2 : 0) - at;
}

NameQuery::NameQuery(std::string_view text) {
  std::string demangled;
  if (is_mangled(text) && (is_glob(text) || demangle(text, demangled, Detail::name_only))) {
    linkage_ = text;
    text = demangled.empty() ? std::string_view("*") : demangled;
  } else if (const std::size_t start = parameters_start(text); start != npos) {
    parameters_ = plain_spelling(text.substr(start));
    if (parameters_->starts_with("(void)")) parameters_->erase(1, 4);
    text = text.substr(0, text.find_last_not_of(' ', start - 1) + 1);
  }
  is_absolute_ = text.starts_with("::");
  parts_ = split_scopes(text.substr(is_absolute_ ? 2 : 0));
  bare_ = stem(parts_.back());
  is_plain_ = !is_glob(bare_) && operator_size(bare_, 0) == 0;
}

bool NameQuery::admits_loosely(std::string_view name) const {
  if (is_glob(bare_)) return !name.empty() && glob_matches(bare_, stem(name));
  return name.starts_with("operator") && plain_spelling(stem(name)) == plain_spelling(bare_);
}

bool NameQuery::matches(const Module& module, const dwarf::Entry& entry) const {
  if (!admits(dwarf::bare_name(entry))) return false;
  const dwarf::Names names = dwarf::read_names(entry);
  if (!linkage_.empty()) return glob_matches(linkage_, names.linkage);
  if (!is_absolute_ && !has_scopes() && parts_.back() == bare_) return true;
  std::string qualified;
  if (!demangle(names.linkage, qualified, Detail::name_only))
    qualified = module.names().of_entry(names, NameStyle::qualified);
  return matches_scopes(qualified);
}

bool NameQuery::matches_scopes(std::string_view qualified) const {
  std::vector<std::string> parts = split_scopes(qualified);
  for (const std::string& typed : std::views::reverse(parts_)) {
    while (!parts.empty() && parts.back() != typed && is_unwritten(parts.back())) parts.pop_back();
    if (parts.empty() || !part_matches(typed, parts.back())) return false;
    parts.pop_back();
  }
  return !is_absolute_ || std::ranges::all_of(parts, is_unwritten);
}

bool NameQuery::matches_parameters(std::string_view demangled) const {
  demangled = demangled.substr(0, demangled.find(" [clone "));
  const std::size_t start = parameters_start(demangled);
  if (!parameters_ || start == npos) return !parameters_;
  const std::string stated = plain_spelling(demangled.substr(start));
  // Qualifiers count only if they were typed.
  return parameters_->ends_with(')') ? stated.starts_with(*parameters_) : stated == *parameters_;
}

}  // namespace dverg::module
