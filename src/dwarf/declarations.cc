#include "dwarf/declarations.h"

#include "base/limits.h"
#include "dwarf/line_program.h"

namespace dverg::dwarf {
namespace {

// Calls `visit(entry, At, Value)` for the attributes along the chain, until `is_done()` after an
// entry. Returns the entry at which it stopped.
template <typename Visit, typename IsDone>
Entry follow_chain(Entry entry, const Visit& visit, const IsDone& is_done) {
  for (unsigned step = 0; step < limits::reference_chain; ++step) {
    Value link;
    entry.for_each_attribute([&](At name, const Value& value) {
      if (name == At::abstract_origin || name == At::specification || name == At::signature) {
        link = value;
      }
      visit(entry, name, value);
    });
    const std::optional<Entry> next =
        link && !is_done() ? entry.unit().reference(link) : std::nullopt;
    if (!next) return entry;
    entry = *next;
  }
  entry.fail(ErrorCode::limit, "the entry's origins form a cycle");
}

std::string_view text_of(const std::optional<Inherited>& attribute) {
  return attribute ? attribute->owner.unit().string(attribute->value) : std::string_view();
}

}  // namespace

std::optional<Inherited> inherited(const Entry& entry, At name) {
  // These two describe the entry that has them, and not what it stands for.
  const bool stays = name == At::declaration || name == At::sibling;
  std::optional<Inherited> found;
  follow_chain(
      entry,
      [&](const Entry& owner, At candidate, const Value& value) {
        if (candidate == name) found = {owner, value};
      },
      [&] { return stays || found.has_value(); });
  return found;
}

Names read_names(const Entry& entry) {
  std::optional<Inherited> linkage;
  std::optional<Inherited> bare;
  const Entry last = follow_chain(
      entry,
      [&](const Entry& owner, At name, const Value& value) {
        if (name == At::linkage_name || name == At::MIPS_linkage_name) linkage = {owner, value};
        if (name == At::name && !bare) bare = {owner, value};
      },
      [&] { return linkage.has_value(); });
  const std::string_view linkage_name = text_of(linkage);
  return {linkage_name, linkage_name.empty() ? text_of(bare) : std::string_view(), last};
}

std::string_view bare_name(const Entry& entry) { return text_of(inherited(entry, At::name)); }

std::string_view source_path(const Unit& unit, const Value& file) {
  const LineProgram* program = file ? unit.line_program() : nullptr;
  return program != nullptr ? program->path(file.number) : std::string_view();
}

std::optional<SourceLine> declaration_line(const Entry& entry) {
  // A definition repeats only what differs from its declaration, so each is sought apart.
  const std::optional<Inherited> file = inherited(entry, At::decl_file);
  const std::optional<Inherited> line = inherited(entry, At::decl_line);
  if (!file && !line) return std::nullopt;
  return SourceLine{file ? source_path(file->owner.unit(), file->value) : std::string_view(),
                    line ? static_cast<std::uint32_t>(line->value.number) : 0};
}

}  // namespace dverg::dwarf
