#include "access/field_query.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/format.h"
#include "base/near_names.h"
#include "types/dwarf_import.h"
#include "types/layout_search.h"
#include "types/name_pattern.h"

namespace dverg::access {
namespace {

using Kind = Shape::Kind;
constexpr std::size_t none = std::string_view::npos;

// Where the path starts: at a dot or arrow outside the type's template arguments.
std::size_t end_of_type(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && (text[at] == '.' || text.substr(at).starts_with("->"))) return at;
    if (text[at] == '<' || text[at] == '(') ++depth;
    if (text[at] == '>' || text[at] == ')') --depth;
  }
  return text.size();
}

std::string_view own_name(Shapes& shapes, ShapeId id) {
  const TypeId type = shapes[id].type;
  return shapes.types().graph()[type].name.view();
}

ShapeId innermost_element(Shapes& shapes, ShapeId id) {
  while (shapes.kind(id) == Kind::array) id = shapes[id].target;
  return id;
}

std::string joined(const std::string& path, std::string_view member) {
  return path + (path.empty() || member.empty() ? "" : ".") + std::string(member);
}

// Whether one path, without its indexes, leads into the other.
bool are_in_line(std::string_view first, std::string_view second) {
  if (first.size() > second.size()) std::swap(first, second);
  return second.starts_with(first) &&
         (first.empty() || first.size() == second.size() || second[first.size()] == '.');
}

// Whether the answer names that part of its type, as one of its fields or of their alternatives.
bool names_part(const Fit& fit, std::string_view part) {
  for (const std::string& field : fit.fields) {
    std::string path;
    bool is_index = false;
    for (const char character : field + '|') {
      is_index |= character == '[';
      if (character == '|' || character == ',') {
        if (are_in_line(std::exchange(path, {}), part)) return true;
      } else if (!is_index) {
        path += character;
      }
      is_index &= character != ']';
    }
  }
  return false;
}

// For each member's name at any depth, the shortest path to it.
void gather_paths(Shapes& shapes, ShapeId id, const std::string& path, unsigned& budget,
                  std::map<std::string_view, std::string>& paths) {
  for (const Part& part : shapes[innermost_element(shapes, id)].parts) {
    if (budget == 0) return;
    --budget;
    const std::string inner = joined(path, part.name);
    if (!part.name.empty()) {
      std::string& known = paths[part.name];
      if (known.empty() || inner.size() < known.size()) known = inner;
    }
    gather_paths(shapes, part.shape, inner, budget, paths);
  }
}

std::vector<std::string> near_fields(Shapes& shapes, ShapeId id, std::string_view member) {
  std::map<std::string_view, std::string> paths;
  unsigned budget = limits::tried_fields;
  gather_paths(shapes, id, "", budget, paths);
  NearNames near(member);
  for (const auto& [name, path] : paths) near.consider(name);
  // A macro may stand for a longer path, or the user has left out the middle of it.
  std::vector<std::string> names =
      paths.contains(member) ? std::vector{std::string(member)} : near.take();
  for (std::string& name : names) name = shapes.name(id) + '.' + paths[name];
  return names;
}

}  // namespace

// The bytes `begin` to `end` count from the start of the object in hand, and may reach beyond it.
class FieldQuery::Search {
 public:
  Search(const FieldQuery& query, Shapes& shapes, const Fit* fit)
      : query_(query), shapes_(shapes), fit_(fit) {}

  // Seeks the query's type within the object. `path` is null unless the search is made to name it.
  bool finds(ShapeId id, std::int64_t begin, std::int64_t end, const std::string* path,
             bool is_in_union) {
    const Shape& shape = shapes_[id];
    if (!spend()) return false;
    if (shape.kind == Kind::array) {
      return in_elements(shape, begin, end, [&](std::int64_t from, std::int64_t to) {
        return finds(shape.target, from, to, path, is_in_union);
      });
    }
    if (shape.kind != Kind::record) return false;
    // Another arm of a union around it is another object, though it has the same bytes.
    if (query_.type_names_.contains(own_name(shapes_, id)))
      return follows(id, begin, end, query_.steps_) &&
             (path == nullptr || !is_in_union || names_part(*fit_, *path));
    return std::ranges::any_of(shape.parts, [&](const Part& part) {
      const std::int64_t last = clipped(shape, part, end);
      if (part.offset >= last || begin >= last) return false;
      const std::string inner = path != nullptr ? joined(*path, part.name) : "";
      return finds(part.shape, begin - part.offset, last - part.offset,
                   path != nullptr ? &inner : nullptr, is_in_union || part.is_variant);
    });
  }

  // Whether the steps lead from the object to any of the bytes.
  bool follows(ShapeId id, std::int64_t begin, std::int64_t end, std::span<const Step> steps) {
    if (steps.empty()) return true;
    const Shape& shape = shapes_[id];
    if (!spend()) return false;
    const Step& step = steps.front();
    if (shape.kind == Kind::array) {
      const std::span rest = steps.subspan(step.member.empty() ? 1 : 0);
      const auto in_element = [&](std::int64_t from, std::int64_t to) {
        return follows(shape.target, from, to, rest);
      };
      if (!step.index || has_unknown_index()) return in_elements(shape, begin, end, in_element);
      const std::int64_t size = shapes_[shape.target].size;
      if (size == 0 || *step.index > (end - 1) / size) return false;
      const std::int64_t start = *step.index * size;
      return begin < start + size && in_element(begin - start, std::min(end - start, size));
    }
    return !step.member.empty() && std::ranges::any_of(shape.parts, [&](const Part& part) {
      const std::int64_t last = clipped(shape, part, end);
      return part.offset < last && begin < last &&
             (part.name.empty() || part.name == step.member) &&
             follows(part.shape, begin - part.offset, last - part.offset,
                     steps.subspan(part.name.empty() ? 0 : 1));
    });
  }

 private:
  bool spend() {
    if (budget_ == 0) return false;
    --budget_;
    return true;
  }

  bool has_unknown_index() const {
    return fit_ != nullptr && std::ranges::any_of(fit_->fields, [](const std::string& field) {
             return field.find("[]") != none;
           });
  }

  std::int64_t clipped(const Shape& record, const Part& part, std::int64_t end) {
    if (part.offset >= end) return end;
    const bool may_run_on = part.is_variant || &part == &record.parts.back();
    return may_run_on && shapes_[part.shape].is_open ? end : std::min(end, part.offset + part.size);
  }

  // Elements are alike, so the first two that are touched stand for all.
  template <typename Test>
  bool in_elements(const Shape& array, std::int64_t begin, std::int64_t end, const Test& test) {
    const std::int64_t size = shapes_[array.target].size;
    if (size == 0) return false;
    const std::int64_t start = std::max<std::int64_t>(begin, 0) / size * size;
    return test(begin - start, std::min(end - start, size)) ||
           (end > start + size && test(0, std::min(end - start - size, size)));
  }

  const FieldQuery& query_;
  Shapes& shapes_;
  const Fit* fit_;
  unsigned budget_ = limits::tried_fields;
};

std::vector<FieldQuery::Step> FieldQuery::parse(std::string_view path, std::string_view text) {
  std::string plain(path);
  std::erase_if(plain, [](char character) { return character == ' ' || character == '\t'; });
  if (plain.starts_with("->")) plain.replace(0, 2, ".");
  const auto fail = [&](std::string_view cause) {
    throw Error(ErrorCode::invalid_argument, format("'{}' is no field: {}", text, cause));
  };
  if (plain.find("->") != none) fail("its path cannot follow a pointer; start at that type");
  std::vector<Step> steps;
  for (std::string_view rest = plain; !rest.empty();) {
    // gcc names a vtable pointer "_vptr.Class".
    const std::size_t size = rest.starts_with("._vptr") ? none : rest.find_first_of(".[", 1);
    const std::string_view word = rest.substr(0, size);
    rest.remove_prefix(word.size());
    if (word.size() < 2) fail("a name is missing");
    Step& step = steps.emplace_back();
    if (word.front() == '.') {
      step.member = word.substr(1);
    } else if (word != "[]") {
      std::int64_t index = -1;
      const char* const stop = std::from_chars(&word[1], &word.back(), index).ptr;
      if (index < 0 || stop != &word.back() || *stop != ']')
        fail("an index is [] or a decimal number in brackets");
      step.index = index;
    }
  }
  return steps;
}

FieldQuery::FieldQuery(const Program& program, std::string_view text)
    : steps_(parse(text.substr(end_of_type(text)), text)) {
  const module::Module& module = program.module();
  const ErrorPlace place{.file = module.binary().path()};
  const std::string_view type = text.substr(0, end_of_type(text));
  const types::NamePattern pattern(type);
  const auto is_wanted = [&](std::string_view name) { return pattern.matches(name); };
  const types::Imported some = types::import_dwarf(
      module, {.symbols = false, .wanted = is_wanted, .stems = {std::string(pattern.stem())}});

  Shapes shapes(module, nullptr);
  std::vector<ShapeId> records;
  for (const TypeId id : types::find_types(some.graph, type)) {
    const types::Origin origin = some.type_origins[id];
    if (origin.unit == nullptr) continue;
    const ShapeId shape = shapes.of(shapes.types().type_at(origin.unit->entry_at(origin.offset)));
    if (shapes[shape].parts.empty() || own_name(shapes, shape).empty()) continue;
    records.push_back(shape);
    const std::int64_t end = shapes[shape].is_open ? INT64_MAX / 2 : shapes[shape].size;
    if (Search(*this, shapes, nullptr).follows(shape, 0, end, steps_))
      type_names_.emplace(own_name(shapes, shape));
  }
  if (records.empty()) {
    const types::Imported all = types::import_dwarf(module, {.symbols = false});
    std::vector<std::string> near = types::near_type_names(all.graph, type);
    std::erase(near, type);
    throw Error(
        ErrorCode::not_found,
        format("no struct, union or class with fields is named '{}'{}", type, suggestion(near)),
        place);
  }
  if (!type_names_.empty()) return;
  std::string_view member;
  for (const Step& step : steps_) member = step.member.empty() ? member : step.member;
  throw Error(ErrorCode::not_found,
              format("there is no field '{}'{}", text,
                     suggestion(near_fields(shapes, records.front(), member))),
              place);
}

bool FieldQuery::matches(Shapes& shapes, const Answer& answer) const {
  if (answer.kind != AccessKind::field || answer.fit == nullptr) return false;
  const Fit& fit = *answer.fit;
  const auto touches = [&](std::int64_t begin, std::int64_t end) {
    // Nearly all fail, so paths are built only in a second search.
    const std::string top;
    return Search(*this, shapes, &fit).finds(fit.shape, begin, end, nullptr, false) &&
           Search(*this, shapes, &fit).finds(fit.shape, begin, end, &top, false);
  };
  const Shape& shape = shapes[fit.shape];
  const std::int64_t end = fit.offset + answer.size;
  // In an array, it may run on into the next element.
  return touches(fit.offset, end) ||
         (!shape.is_open && end > shape.size && touches(0, end - shape.size));
}

}  // namespace dverg::access
