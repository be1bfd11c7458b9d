#include "module/names.h"

#include "base/limits.h"
#include "dwarf/languages.h"
#include "dwarf/scope_index.h"
#include "module/demangle.h"

namespace dverg::module {
namespace {

bool is_named_scope(Tag tag) {
  return tag == Tag::namespace_ || tag == Tag::class_type || tag == Tag::structure_type ||
         tag == Tag::union_type || tag == Tag::enumeration_type || tag == Tag::subprogram;
}

}  // namespace

template <typename Make>
std::string_view Names::cached(Key key, const Make& make) const {
  Shard& shard = shards_[reinterpret_cast<std::uintptr_t>(key.first) / 64 % shards_.size()];
  {
    const std::scoped_lock lock(shard.mutex);
    if (const auto known = shard.names.find(key); known != shard.names.end()) return known->second;
  }
  const std::string_view name = make();
  const std::scoped_lock lock(shard.mutex);
  return shard.names.emplace(key, name).first->second;
}

std::string_view Names::demangled(std::string_view name) const {
  if (!is_mangled(name)) return name;
  return cached({name.data(), name.size()}, [&] {
    std::string text;
    text.reserve(8 * name.size());
    return demangle(name, text) ? arena_->copy_text(text) : name;
  });
}

std::string_view Names::of_entry(const dwarf::Entry& entry, NameStyle style) const {
  return style == NameStyle::bare ? dwarf::bare_name(entry)
                                  : of_entry(dwarf::read_names(entry), style);
}

std::string_view Names::of_entry(const dwarf::Names& names, NameStyle style) const {
  if (!names.linkage.empty()) return of_symbol(names.linkage, style);
  return style == NameStyle::qualified ? with_scopes(names, 0) : names.bare;
}

std::string_view Names::with_scopes(const dwarf::Names& names, unsigned depth) const {
  // A call without an origin sits in its caller, which is not its scope.
  if (names.declaration.tag() == Tag::inlined_subroutine) return names.bare;
  // A unit that dwz made states no language.
  const std::optional<Language> language = names.declaration.unit().language();
  if (names.bare.empty() || (language && !dwarf::has_scoped_names(*language))) return names.bare;
  return cached({names.declaration.identity(), 0}, [&] {
    std::string prefix = prefix_of(names.declaration, names.bare, depth);
    return prefix.empty() ? names.bare : arena_->copy_text(prefix += names.bare);
  });
}

std::string Names::prefix_of(const dwarf::Entry& declaration, std::string_view member,
                             unsigned depth) const {
  if (depth > limits::scope_depth) declaration.fail(ErrorCode::limit, "scopes nest too deeply");
  const dwarf::ScopeIndex& scopes = declaration.unit().scope_index();
  std::optional<dwarf::Entry> scope = scopes.parent(declaration);
  while (scope && !is_named_scope(scope->tag())) scope = scopes.parent(*scope);
  if (!scope) return {};

  const dwarf::Names names = dwarf::read_names(*scope);
  if (!names.linkage.empty()) return std::string(demangled(names.linkage)) + "::";
  if (!names.bare.empty()) return std::string(with_scopes(names, depth + 1)) + "::";
  std::string prefix = prefix_of(names.declaration, {}, depth + 1);
  if (scope->tag() == Tag::namespace_) return prefix + "(anonymous namespace)::";
  const bool is_lambda = member.starts_with("operator()") || member.find("<lambda") <= 1;
  return prefix + (is_lambda ? "{lambda}::" : "{unnamed type}::");
}

std::size_t Names::memory_use() const {
  std::size_t bytes = 0;
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    bytes += shard.names.bucket_count() * sizeof(decltype(shard.names)::value_type);
  }
  return bytes;
}

}  // namespace dverg::module
