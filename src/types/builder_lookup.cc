// The builder's indexes, and look-up by C name.

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "types/builder.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

// Up to here, searching a type's parts is quicker than indexing them.
constexpr std::size_t few_parts = 24;
constexpr std::string_view blanks = " \t\n\r\v\f";

unsigned qualifier_bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }

// 0 if the word is no qualifier.
unsigned qualifier_bit(std::string_view word) {
  if (word == "const") return qualifier_bit(Kind::const_);
  if (word == "volatile") return qualifier_bit(Kind::volatile_);
  if (word == "restrict" || word == "__restrict" || word == "__restrict__")
    return qualifier_bit(Kind::restrict_);
  return 0;
}

// A star is a word of its own. Blanks and stars within a C++ name's brackets belong to the name.
std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(blanks, at)) != std::string_view::npos;) {
    const std::size_t start = at;
    for (int depth = 0; at < text.size(); ++at) {
      if (depth <= 0 && (text[at] == '*' || blanks.find(text[at]) != std::string_view::npos)) break;
      depth += text[at] == '<' || text[at] == '(' ? 1 : text[at] == '>' || text[at] == ')' ? -1 : 0;
    }
    at = std::max(at, start + 1);
    words.push_back(text.substr(start, at - start));
  }
  return words;
}

std::string joined(std::span<const std::string_view> words) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

// The sets of words that C reads as the same integer type: `int` and `signed` may be implied.
std::vector<std::vector<std::string_view>> synonyms(std::span<const std::string_view> words) {
  std::vector<std::string_view> needed;
  for (const std::string_view word : words) {
    if (word != "int" && word != "signed") needed.push_back(word);
  }
  const bool is_int = std::ranges::all_of(needed, [](std::string_view word) {
    return word == "short" || word == "long" || word == "unsigned";
  });
  if (!is_int) return {{words.begin(), words.end()}};
  std::vector sets(4, needed);
  sets[1].emplace_back("int");
  sets[2].emplace_back("signed");
  sets[3].insert(sets[3].end(), {"signed", "int"});
  return sets;
}

}  // namespace

std::uint32_t Builder::own_entry(NameSpace space, Name name) const {
  const std::vector<std::uint32_t>& table = entries_[static_cast<std::size_t>(space)];
  return !name.empty() && name.id() < table.size() ? table[name.id()] : 0;
}

std::uint32_t& Builder::entry(NameSpace space, Name name) {
  std::vector<std::uint32_t>& table = entries_[static_cast<std::size_t>(space)];
  if (name.id() >= table.size()) table.resize(name.id() + (name.id() / 4) + 16);
  return table[name.id()];
}

TypeId Builder::find(NameSpace space, std::string_view name) const {
  const TypeId own = own_entry(space, graph_.names->find(name));
  return own == no_type && parent_ ? parent_->find(space, name) : own;
}

std::optional<TypeId> Builder::find_symbol(NameSpace space, std::string_view name) const {
  if (const std::uint32_t own = own_entry(space, graph_.names->find(name)))
    return graph_.symbols[own - 1].type;
  return parent_ ? parent_->find_symbol(space, name) : std::nullopt;
}

const Member* Builder::find_own_part(TypeId id, Name name) const {
  if (name.empty()) return nullptr;
  const std::span parts = graph_.members_of(id);
  if (parts.size() <= few_parts) {
    const auto found =
        std::ranges::find(parts, name.id(), [](const Member& part) { return part.name.id(); });
    return found == parts.end() ? nullptr : &*found;
  }
  auto& [places, count] = indexed_parts_[id];
  for (; count < parts.size(); ++count) places.try_emplace(parts[count].name.id(), count);
  const auto found = places.find(name.id());
  return found == places.end() ? nullptr : &parts[found->second];
}

const Member* Builder::find_part(TypeId id, std::string_view name) const {
  return owner(id).find_own_part(id, owner(id).graph_.names->find(name));
}

std::optional<Member> Builder::find_member(TypeId record, std::string_view name) const {
  std::vector<std::pair<TypeId, std::uint64_t>> open{{expect(record, Kind::struct_), 0}};
  HashSet<TypeId> seen;
  for (std::size_t next = 0; next < open.size(); ++next) {
    const auto [id, start] = open[next];
    if (const Member* found = find_part(id, name)) {
      Member field = unsliced(graph_, *found);
      field.value += start;
      return field;
    }
    for (const Member& member : graph_.members_of(id)) {
      const TypeId inner = unnamed_record(member);
      if (inner != no_type && seen.insert(inner).second)
        open.emplace_back(inner, start + member.value);
    }
  }
  return std::nullopt;
}

TypeId& Builder::derived_list(TypeId target) {
  return graph_.owns(target) ? state(target).links.first_derived : derived_from_parent_[target];
}

// The oldest first, so that an answer does not change as types are added.
std::vector<TypeId> Builder::derived_from(TypeId target) const {
  std::vector<TypeId> found;
  const auto add_list = [&](TypeId id) {
    for (; id != no_type; id = state(id).links.next_derived) found.push_back(id);
  };
  if (const auto own = derived_from_parent_.find(target); own != derived_from_parent_.end())
    add_list(own->second);
  add_list(state(target).links.first_derived);
  std::ranges::reverse(found);
  return found;
}

TypeId Builder::first_derived(TypeId target, Kind kind) const {
  const auto search = [&](TypeId id) {
    TypeId oldest = no_type;
    for (; id != no_type; id = state(id).links.next_derived) {
      if (graph_[id].kind == kind) oldest = id;
    }
    return oldest;
  };
  const TypeId found = search(state(target).links.first_derived);
  if (found != no_type || graph_.owns(target)) return found;
  const auto own = derived_from_parent_.find(target);
  return own == derived_from_parent_.end() ? no_type : search(own->second);
}

// A pointer to what a typedef stands for is the same type in C.
TypeId Builder::pointer_to(TypeId id) const {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth, id = graph_[id].target) {
    const Kind kind = at(id).kind;
    const TypeId pointer = first_derived(id, Kind::pointer);
    if (pointer != no_type || kind != Kind::typedef_) return pointer;
  }
  return no_type;
}

TypeId Builder::find_base(std::span<const std::string_view> words) const {
  if (words.empty()) return no_type;
  for (const Kind tag : {Kind::struct_, Kind::union_, Kind::enum_}) {
    if (words.front() == name(tag)) return find(space_of(tag), joined(words.subspan(1)));
  }
  const TypeId exact = find(NameSpace::ordinary, joined(words));
  if (exact != no_type || words.size() > 4) return exact;
  // Compilers order the words differently: gcc says "long unsigned int".
  for (std::vector<std::string_view>& order : synonyms(words)) {
    std::ranges::sort(order);
    do {
      if (const TypeId found = find(NameSpace::ordinary, joined(order))) return found;
    } while (std::ranges::next_permutation(order).found);
  }
  return no_type;
}

// Those that are one of `types` with just these qualifiers, in any order.
std::vector<TypeId> Builder::qualified(const std::vector<TypeId>& types,
                                       unsigned qualifiers) const {
  if (qualifiers == 0) return types;
  std::vector<TypeId> found;
  for (const TypeId type : types) {
    for (const TypeId id : derived_from(type)) {
      const unsigned bit = qualifier_bit(graph_[id].kind);
      if ((qualifiers & bit) == 0) continue;
      for (const TypeId outer : qualified({id}, qualifiers & ~bit)) found.push_back(outer);
    }
  }
  return found;
}

TypeId Builder::find(std::string_view c_name) const {
  if (const TypeId plain = find(NameSpace::ordinary, c_name)) return plain;
  std::vector<std::string_view> base;
  std::vector<unsigned> levels{0};  // the qualifiers of the base, then of each pointer
  for (const std::string_view word : split_words(c_name)) {
    if (word == "*") {
      levels.push_back(0);
    } else if (const unsigned bit = qualifier_bit(word)) {
      levels.back() |= bit;
    } else if (levels.size() == 1) {
      base.push_back(word);
    } else {
      return no_type;
    }
  }
  TypeId named = find_base(base);
  for (unsigned depth = 0; named != no_type && depth < limits::type_depth; ++depth) {
    // Nothing stops a dictionary from having the same pointer twice, so all are followed.
    std::vector<TypeId> found = qualified({named}, levels.front());
    for (const unsigned qualifiers : std::span(levels).subspan(1)) {
      std::vector<TypeId> pointers;
      for (const TypeId type : found) {
        for (const TypeId id : derived_from(type)) {
          if (graph_[id].kind == Kind::pointer) pointers.push_back(id);
        }
      }
      found = qualified(pointers, qualifiers);
    }
    if (!found.empty()) return found.front();
    named = graph_[named].kind == Kind::typedef_ ? graph_[named].target : no_type;
  }
  return no_type;
}

}  // namespace dverg::types
