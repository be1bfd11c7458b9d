#include "types/definition_search.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "base/format.h"
#include "base/limits.h"
#include "dwarf/declarations.h"
#include "dwarf/picker.h"
#include "dwarf/traits.h"
#include "module/unit_search.h"
#include "types/name_pattern.h"

namespace dverg::types {
namespace {

using dwarf::Entry;

// Unnamed types that hold each other could make it grow without end.
constexpr std::size_t longest_description = 1 << 20;

// Spells a type as far as it has no name of its own.
void describe(const Entry& entry, unsigned depth, std::string& text) {
  if (depth > limits::type_depth || text.size() > longest_description) return;
  const auto [name, type] = entry.values<At::name, At::type>();
  text +=
      format("({} {}", static_cast<unsigned>(entry.tag()), name ? entry.unit().string(name) : "");
  const bool is_part = entry.tag() == Tag::member || entry.tag() == Tag::enumerator;
  if (name && depth != 0 && !is_part && entry.tag() != Tag::typedef_) return;
  for (const dwarf::Value& value :
       entry.values<At::decl_line, At::byte_size, At::data_member_location, At::data_bit_offset,
                    At::bit_offset, At::bit_size, At::const_value, At::upper_bound, At::count>()) {
    text += format(" {}", value.number);
  }
  if (const auto target = type ? entry.unit().reference(type) : std::nullopt)
    describe(*target, depth + 1, text);
  for_each_child(entry, [&](const Entry& child) {
    const Tag tag = child.tag();
    if (!child.abbreviation().is_declaration &&
        (tag == Tag::member || tag == Tag::inheritance || tag == Tag::enumerator ||
         tag == Tag::subrange_type || tag == Tag::variant_part || tag == Tag::variant)) {
      describe(child, depth + 1, text);
    }
  });
}

struct Definition {
  Entry entry;
  std::string description;
};

}  // namespace

std::optional<Entry> find_plain_definition(const module::Module& module, const Entry& declaration,
                                           std::string_view qualified_name) {
  if (module.debug()->find_alt_file() != nullptr || declaration.abbreviation().has_signature)
    return std::nullopt;
  std::atomic<bool> is_unsure = false;
  const auto search = [&](const dwarf::Unit& unit) {
    std::vector<Definition> found;
    std::vector<std::string_view> rests{qualified_name};  // what is left of it, at each depth
    dwarf::Picker<At::name, At::specification> pick;
    for (dwarf::Walker walker(unit.root()); walker.next();) {
      const dwarf::Abbreviation& abbreviation = walker.abbreviation();
      const Tag tag = abbreviation.tag;
      if (abbreviation.has_signature) is_unsure = true;
      if (tag != Tag::namespace_ && tag != Tag::enumeration_type && !dwarf::is_record(tag)) {
        walker.skip_children();
        continue;
      }
      rests.resize(walker.depth());
      const std::string_view rest = rests.back();
      const auto [stated, specification] = pick(walker.entry());
      const std::string_view name = stated ? unit.string(stated) : "";
      // Its scopes are those of another entry.
      if (specification && qualified_name.ends_with(dwarf::bare_name(walker.entry())))
        is_unsure = true;
      if (!name.empty() && rest.starts_with(name) && rest.substr(name.size()).starts_with("::")) {
        rests.push_back(rest.substr(name.size() + 2));
        continue;
      }
      if (name == rest && tag != Tag::namespace_ && !abbreviation.is_declaration) {
        if (dwarf::is_record(tag) != dwarf::is_record(declaration.tag()) ||
            (tag == Tag::union_type) != (declaration.tag() == Tag::union_type)) {
          is_unsure = true;
        }
        describe(walker.entry(), 0, found.emplace_back(Definition{walker.entry(), {}}).description);
      }
      walker.skip_children();
    }
    return found;
  };
  const std::vector all =
      module::search_units<Definition>(module, search, last_stem(qualified_name));
  const auto is_alike = [&](const Definition& one) {
    return one.description.size() <= longest_description &&
           one.description == all.front().description;
  };
  if (is_unsure || all.empty() || !std::ranges::all_of(all, is_alike)) return std::nullopt;
  return all.front().entry;
}

}  // namespace dverg::types
