#include "types/spelling.h"

#include "base/format.h"
#include "base/limits.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

std::string spaced(std::string_view left, std::string_view right) {
  return format("{}{}{}", left, left.empty() || right.empty() ? "" : " ", right);
}

// A declarator grows outwards from the name, as the type is followed inwards.
class Speller {
 public:
  Speller(const Graph& graph, const LeafSpeller& leaf) : graph_(&graph), leaf_(&leaf) {}

  std::string declare(TypeId id, std::string declarator, unsigned depth) {
    std::string qualifiers;
    bool starts_with_pointer = false;
    const auto add_suffix = [&](const std::string& suffix) {
      declarator = std::exchange(starts_with_pointer, false) ? format("({}){}", declarator, suffix)
                                                             : declarator + suffix;
    };
    for (; depth < limits::type_depth && steps_ < limits::spelled_type; ++depth, ++steps_) {
      const Node& node = (*graph_)[id];
      if (is_qualifier(node.kind)) {
        const std::string_view word = node.kind == Kind::atomic ? "_Atomic" : name(node.kind);
        if (qualifiers.find(word) == std::string::npos) qualifiers = spaced(qualifiers, word);
      } else if (node.kind >= Kind::pointer && node.kind <= Kind::member_pointer &&
                 node.name.empty()) {
        declarator = sigil(node) + spaced(std::exchange(qualifiers, {}), declarator);
        starts_with_pointer = true;
      } else if (node.kind == Kind::array && node.is_vector) {
        qualifiers = spaced(qualifiers, format("__attribute__((vector_size({})))",
                                               size_of(*graph_, id).value_or(0)));
      } else if (node.kind == Kind::array) {
        add_suffix(node.is_unbounded ? "[]" : format("[{}]", node.size));
      } else if (node.kind == Kind::function) {
        add_suffix(format("({})", parameters(id, depth)));
        qualifiers.clear();  // gcc's way to say noreturn or const
      } else if (node.kind != Kind::slice && node.kind != Kind::type_tag) {
        const std::string leaf = spaced(qualifiers, (*leaf_)(id));
        return declarator.starts_with('[') ? leaf + declarator : spaced(leaf, declarator);
      }
      id = node.target;
    }
    return spaced("...", declarator);
  }

 private:
  std::string sigil(const Node& node) const {
    if (node.kind == Kind::member_pointer)
      return format("{}::*", (*graph_)[node.second].name.view());
    return node.kind == Kind::pointer ? "*" : node.kind == Kind::reference ? "&" : "&&";
  }

  std::string parameters(TypeId function, unsigned depth) {
    std::string list;
    for (const Member& parameter : graph_->members_of(function)) {
      if (!list.empty()) list += ", ";
      list += declare(parameter.type, std::string(parameter.name.view()), depth + 1);
      if (steps_ >= limits::spelled_type) return list;
    }
    // Before C23, "(...)" is written "()".
    if ((*graph_)[function].is_variadic) return list.empty() ? list : list + ", ...";
    return list.empty() ? "void" : list;
  }

  const Graph* graph_;
  const LeafSpeller* leaf_;
  std::size_t steps_ = 0;
};

}  // namespace

std::string spell_leaf(const Graph& graph, TypeId id) {
  const Node& node = graph[id];
  const std::string_view own = node.name.view();
  if (node.kind == Kind::void_) return "void";
  if (node.kind != Kind::forward && !has_tag(node.kind))
    return std::string(own.empty() ? "<unknown>" : own);
  const std::string_view keyword = name(node.kind == Kind::forward ? node.declares : node.kind);
  if (own.empty()) return format("{} {{...}}", keyword);
  const bool could_be_c = !node.is_class && own.find_first_of(":<(&[") == std::string_view::npos;
  return could_be_c ? spaced(keyword, own) : std::string(own);
}

std::string spell(const Graph& graph, TypeId id, std::string_view name, const LeafSpeller& leaf) {
  return Speller(graph, leaf).declare(id, std::string(name), 0);
}

std::string spell(const Graph& graph, TypeId id, std::string_view name) {
  return spell(graph, id, name, [&](TypeId leaf) { return spell_leaf(graph, leaf); });
}

}  // namespace dverg::types
