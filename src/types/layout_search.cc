#include "types/layout_search.h"

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "base/near_names.h"
#include "base/parallel.h"
#include "dwarf/unit.h"
#include "types/dwarf_import.h"
#include "types/layout_order.h"
#include "types/name_pattern.h"

namespace dverg::types {

bool is_system_path(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  // The first three may lie in a sysroot or a toolchain's own folder.
  return has("/usr/include/") || has("/include/c++/") || has("-linux-gnu/include/") ||
         has("/lib/gcc") || has("/lib/clang/") || has("<built-in>") ||
         path.starts_with("/usr/local/include/") || path.starts_with("/usr/lib/") ||
         path.starts_with("/rustc/") || path.starts_with("/rust/deps/") ||
         path.starts_with("/usr/src/rustc-");
}

namespace {

// Reserved for the implementation, or made up by it, as Rust's "&str" and "(u8, u32)" are.
bool is_system_name(std::string_view name) {
  for (const std::string_view start : {"std::", "core::", "alloc::", "hashbrown::", "__", "_IO_"}) {
    if (name.starts_with(start)) return true;
  }
  return name.find_first_of("&(*<[") == 0 && !name.starts_with("(anonymous");
}

std::vector<bool> variant_types(const Graph& graph) {
  std::vector<bool> result(graph.nodes.size());
  for (const Member& member : graph.members) {
    if (is_variant(member.role)) result[member.type] = true;
  }
  return result;
}

bool is_tag(const Node& node) { return has_tag(node.kind) || node.kind == Kind::forward; }

// A declaration gives way to the definitions of its name, and a typedef to the type that it names.
std::vector<TypeId> without_repeats(const Graph& graph, std::vector<TypeId> ids) {
  HashSet<std::pair<std::uint32_t, Kind>> declared;
  for (const TypeId id : ids) {
    const Node& type = graph[resolve(graph, id)];
    if (type.kind == Kind::forward) declared.emplace(type.name.id(), type.declares);
  }
  HashSet<std::pair<std::uint32_t, Kind>> defined;
  for (TypeId id = 1; !declared.empty() && id < graph.nodes.size(); ++id) {
    const std::pair tag(graph[id].name.id(), graph[id].kind);
    if (tag.first == 0 || !declared.contains(tag)) continue;
    defined.insert(tag);
    ids.push_back(id);
  }
  std::ranges::stable_partition(ids, [&](TypeId id) { return is_tag(graph[id]); });
  HashSet<TypeId> seen;
  std::erase_if(ids, [&](TypeId id) {
    const TypeId type = resolve(graph, id);
    return defined.contains(std::pair(graph[type].name.id(), graph[type].declares)) ||
           !seen.insert(is_tag(graph[type]) ? type : id).second;
  });
  return ids;
}

void add_unused(Spaces& spaces, TypeId record, Waste& waste, unsigned depth, std::size_t& steps) {
  const Graph& graph = spaces.graph();
  const Space space = spaces.of(record);
  waste.holes += space.holes.size();
  waste.hole_bits += space.hole_bits();
  if (depth == 0) {
    waste.padding_bits = space.padding_bits;
  } else if (space.padding_bits != 0) {
    ++waste.holes;
    waste.hole_bits += space.padding_bits;
  }
  // What one member of a union leaves, another may use.
  if (graph[record].kind == Kind::union_ || depth > limits::type_depth) return;
  for (const Member& member : graph.members_of(record)) {
    const Node& type = graph[member.type];
    if (++steps < limits::laid_out_members && is_record(type.kind) && type.name.empty())
      add_unused(spaces, member.type, waste, depth + 1, steps);
  }
}

std::optional<Waste> waste_of(Spaces& spaces, TypeId id, const Declarations& declarations,
                              bool with_system_types) {
  const Graph& graph = spaces.graph();
  const TypeId record = resolve(graph, id);
  // The byte of an empty class is not to be had.
  if (!is_record(graph[record].kind) || spaces.summary(record).data_bits == 0) return std::nullopt;
  Waste waste{.type_id = id, .size = graph[record].size};
  std::size_t steps = 0;
  add_unused(spaces, record, waste, 0, steps);
  if (waste.hole_bits + waste.padding_bits < 8) return std::nullopt;
  if (!with_system_types && declarations.is_system(id)) return std::nullopt;

  const SourceLine line = declarations.line(id);
  waste.name = graph[id].name.view();
  waste.file = line.file;
  waste.line = line.line;
  if (const FieldOrder order(spaces, record); order.obstacle().empty()) {
    const std::uint64_t size = order.smallest().size;
    if (size < waste.size) waste.reordered_size = size;
  }
  return waste;
}

}  // namespace

SourceLine Declarations::line(TypeId id) const {
  const TypeId type = resolve(*graph_, id);
  return declaration_line(origin(has_tag((*graph_)[type].kind) ? type : id)).value_or(SourceLine());
}

bool Declarations::is_system(TypeId id) const {
  const std::string_view name = (*graph_)[id].name.view();
  const dwarf::Unit* unit = origin(id).unit;
  if (unit != nullptr && unit->language() == Language::Rust)
    return is_system_name(name) || is_system_path(std::string(unit->directory()) + '/');
  const std::string_view file = line(id).file;
  return file.empty() ? is_system_name(name) : is_system_path(file);
}

std::vector<TypeId> named_definitions(const Graph& graph) {
  const std::vector<bool> is_variant_type = variant_types(graph);
  std::vector<TypeId> ids;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph[id];
    const Node& target = graph[node.target];
    const bool names_target =
        node.kind == Kind::typedef_ && has_tag(target.kind) && target.name.empty();
    if (!node.name.empty() && !is_variant_type[id] && (has_tag(node.kind) || names_target))
      ids.push_back(id);
  }
  return ids;
}

std::vector<TypeId> find_types(const Graph& graph, std::string_view text) {
  const NamePattern pattern(text);
  const std::vector<bool> is_variant_type = variant_types(graph);
  std::vector<TypeId> exact;
  std::vector<TypeId> loose;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph[id];
    const bool is_scalar = node.kind == Kind::integer || node.kind == Kind::floating;
    if (!is_tag(node) && node.kind != Kind::typedef_ && !is_scalar) continue;
    if (!pattern.matches(node)) continue;
    if (pattern.is_exactly(node.name.view())) {
      exact.push_back(id);
    } else if (!is_variant_type[id] &&
               (is_tag(graph[resolve(graph, id)]) ||
                pattern.text().find_first_of("*?") == std::string_view::npos)) {
      loose.push_back(id);
    }
  }
  std::vector<TypeId> ids = without_repeats(graph, exact.empty() ? loose : exact);
  std::ranges::sort(ids, {}, [&](TypeId id) { return std::pair(graph[id].name.view(), id); });
  return ids;
}

std::vector<std::string> near_type_names(const Graph& graph, std::string_view text) {
  const NamePattern pattern(text);
  NearNames near(pattern.text());
  for (const Node& node : graph.nodes) {
    if (node.name.empty() || (!is_tag(node) && node.kind != Kind::typedef_)) continue;
    // The name is right, but not the keyword.
    if (has_tag(node.kind) && node.name.view() == pattern.text())
      return {std::string(name(node.kind)) + ' ' + std::string(pattern.text())};
    near.consider(node.name.view());
  }
  return near.take();
}

std::vector<Waste> find_waste(const Spaces& all, const Declarations& declarations,
                              bool with_system_types, unsigned threads) {
  constexpr std::size_t task_size = 2048;
  const Graph& graph = all.graph();
  const std::vector<TypeId> ids = without_repeats(graph, named_definitions(graph));
  std::vector<std::optional<Waste>> found(ids.size());
  parallel_for(align_up(ids.size(), task_size) / task_size, threads,
               [&](std::size_t task, unsigned) {
                 Spaces spaces(graph, all.is_lowered());
                 for (std::size_t i = task * task_size;
                      i < std::min(ids.size(), (task + 1) * task_size); ++i)
                   found[i] = waste_of(spaces, ids[i], declarations, with_system_types);
               });

  std::vector<Waste> list;
  // Versions of a struct may differ only in what they point to.
  HashSet<std::tuple<std::uint32_t, std::string, std::uint32_t, std::uint64_t, std::uint64_t,
                     std::uint64_t>>
      seen;
  for (std::optional<Waste>& waste : found) {
    if (waste && seen.emplace(graph[waste->type_id].name.id(), waste->file, waste->line,
                              waste->size, waste->hole_bits, waste->padding_bits)
                     .second)
      list.push_back(std::move(*waste));
  }
  std::ranges::sort(list, {}, [](const Waste& waste) {
    return std::tuple(~(waste.hole_bits + waste.padding_bits), std::string_view(waste.name),
                      waste.type_id);
  });
  return list;
}

}  // namespace dverg::types
