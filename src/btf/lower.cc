#include "btf/lower.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "btf/format.h"
#include "types/measure.h"
#include "types/pointer_size.h"

namespace dverg::btf {
namespace {

using types::Graph;
using types::Kind;
using types::Member;
using types::Node;

bool has_legal_size(const Node& node) {
  if (node.kind == Kind::floating && node.size == 12) return true;
  const std::uint64_t least = node.kind == Kind::floating ? 2 : 1;
  const std::uint64_t most = node.kind == Kind::enum_ ? 8 : 16;
  return std::has_single_bit(node.size) && node.size >= least && node.size <= most;
}

void lower_number(types::Lowering& lowering, TypeId id, const WriteOptions& options) {
  Graph& graph = lowering.graph();
  const Node node = graph[id];
  if (node.format >= FloatFormat::complex && node.format <= FloatFormat::long_double_complex) {
    lowering.count("complex numbers became structs");
    const std::uint64_t half = node.size / 2;
    const std::string_view name = half == 2   ? "_Float16"
                                  : half == 4 ? "float"
                                  : half == 8 ? "double"
                                              : "long double";
    // It comes last, so its own turn is still to come.
    const TypeId part = graph.add({.name = lowering.name(name), .size = half, .kind = node.kind});
    lowering.replace(
        id, graph.add({.name = node.name, .size = node.size, .kind = Kind::struct_},
                      {{{lowering.name("re"), 0, part}, {lowering.name("im"), 8 * half, part}}}));
    return;
  }
  if (node.kind == Kind::floating && !options.floats) {
    lowering.count("floats became integers");
    graph.nodes[id].kind = Kind::integer;
  }
  if (has_legal_size(graph[id])) return;
  // `lower_to_c` makes bytes of a placeholder with a size.
  if (node.size == 0) lowering.count("numbers of no size became empty structs");
  graph.nodes[id] = {
      .name = node.name, .size = node.size, .kind = node.size == 0 ? Kind::struct_ : Kind::unknown};
}

// The steps that replace types.
types::Lowering::Result lower_kinds(const Graph& input, const WriteOptions& options,
                                    types::LoweringReport& report) {
  types::Lowering lowering(input, report);
  Graph& graph = lowering.graph();
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph[id];
    if (node.kind == Kind::integer || node.kind == Kind::floating || node.kind == Kind::enum_) {
      lower_number(lowering, id, options);
    } else if (node.kind == Kind::type_tag && (!options.type_tags || node.name.empty() ||
                                               (node.is_attribute && !options.attributes))) {
      lowering.count("tags were dropped");
      lowering.replace(id, node.target);
    } else if (node.kind == Kind::typedef_ && node.name.empty()) {
      lowering.replace(id, node.target);
    }
  }
  lowering.lower_to_c();

  const std::uint8_t pointer_size = graph.model.pointer_size;
  const auto tells_pointer_size = [&](const Node& node) {
    return types::is_long(node) && node.size == pointer_size;
  };
  if (!options.base && std::ranges::none_of(graph.nodes, tells_pointer_size))
    lowering.integer("long unsigned int", pointer_size, false);
  TypeId index = no_type;
  for (TypeId id = 1; id < graph.nodes.size(); ++id) {
    if (graph[id].kind != Kind::array) continue;
    if (index == no_type) index = lowering.integer("int", 4, true);
    graph.nodes[id].second = index;
  }
  return std::move(lowering).finish();
}

// The steps that look at what a type refers to.
class Uses {
 public:
  Uses(Graph& graph, types::LoweringReport& report) : graph_(&graph), report_(&report) {}

  void lower() {
    const std::size_t end = graph_->nodes.size();
    for (TypeId id = 1; id < end; ++id) {
      const Node& node = (*graph_)[id];
      if (node.kind == Kind::array && index_ == no_type) index_ = node.second;
      if (node.kind == Kind::unknown) count("types of unknown kinds became void");
    }
    for (TypeId id = 1; id < end; ++id) {
      if (types::is_record((*graph_)[id].kind)) lower_record(id);
      if ((*graph_)[id].kind == Kind::function) lower_function(id);
    }
    // Last, as it gives a size to arrays that had none.
    for (TypeId id = 1; id < end; ++id) {
      if ((*graph_)[id].kind == Kind::array) lower_array(id);
    }
  }

 private:
  void count(std::string_view what, std::uint64_t times = 1) {
    if (times != 0) (*report_)[what] += times;
  }
  std::span<Member> members_of(TypeId id) {
    const Node& node = (*graph_)[id];
    return std::span(graph_->members).subspan(node.first_member, node.member_count);
  }
  const Node& resolved(TypeId id) const { return (*graph_)[types::resolve(*graph_, id)]; }

  TypeId with_size(TypeId id) {
    if (types::size_of(*graph_, id)) return id;
    count("uses of incomplete types by value became `struct __incomplete`");
    if (incomplete_ == no_type) {
      incomplete_ =
          graph_->add({.name = graph_->names->intern("__incomplete"), .kind = Kind::struct_});
    }
    return incomplete_;
  }

  // BTF gives a size to an enum that is only declared.
  TypeId passable(TypeId id) { return resolved(id).declares == Kind::enum_ ? id : with_size(id); }

  TypeId integer(types::Name name, std::uint64_t size, std::uint64_t bits, bool is_signed) {
    return graph_->add({.name = name,
                        .size = size,
                        .bit_size = static_cast<std::uint16_t>(bits),
                        .kind = Kind::integer,
                        .is_signed = is_signed});
  }

  void lower_function(TypeId id) {
    for (Member& parameter : members_of(id)) parameter.type = passable(parameter.type);
    TypeId result = (*graph_)[id].target;
    if (resolved(result).kind != Kind::void_) {
      result = passable(result);
    } else if ((*graph_)[result].kind != Kind::void_) {
      count("results that are other names for void became void");
      result = no_type;
    }
    graph_->nodes[id].target = result;
  }

  void lower_array(TypeId id) {
    Node node = (*graph_)[id];
    for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
      const Node& inner = (*graph_)[node.target];
      std::uint64_t length = 0;
      if (inner.kind != Kind::array || __builtin_mul_overflow(node.size, inner.size, &length))
        break;
      if (depth == 0) count("arrays of arrays were flattened");
      node.size = length;
      node.target = inner.target;
    }
    node.target = with_size(node.target);
    graph_->nodes[id] = node;
  }

  // False if it must be left out.
  bool lower_member(Member& member, std::uint64_t record_size) {
    const std::optional size = types::size_of(*graph_, member.type);
    const Node type = resolved(member.type);
    if (!size || (member.bit_size != 0 && type.kind != Kind::integer && type.kind != Kind::enum_)) {
      count("members of incomplete or unfit types were left out");
      return false;
    }
    if (member.bit_size > 8 * *size) {  // C++ makes padding of the rest
      count("bit-fields wider than their type were narrowed");
      member.bit_size = static_cast<std::uint16_t>(8 * *size);
    }
    const std::uint64_t bytes =
        member.bit_size != 0 ? ((member.value % 8) + member.bit_size + 7) / 8 : *size;
    if (bytes > record_size || member.value / 8 > record_size - bytes) {
      count("members past the end of their struct were left out");
      return false;
    }
    if (type.kind == Kind::enum_ && member.bit_size > 32) {
      count("enum bit-fields of over 32 bits became integers");
      const std::string_view name = type.is_signed ? "long long int" : "long long unsigned int";
      member.type = integer(graph_->names->intern(name), 8, 64, type.is_signed);
    } else if (type.kind == Kind::floating &&
               member.value / 8 % std::min<std::uint64_t>(*size, graph_->model.pointer_size) != 0) {
      count("misaligned floats became arrays of one");
      if (index_ == no_type) index_ = integer(graph_->names->intern("int"), 4, 32, true);
      member.type =
          graph_->add({.size = 1, .target = member.type, .second = index_, .kind = Kind::array});
    }
    return true;
  }

  void lower_record(TypeId id) {
    const std::span all = members_of(id);
    std::size_t kept = 0;
    for (Member member : all) {
      if (lower_member(member, (*graph_)[id].size)) all[kept++] = member;
    }
    const std::span members = all.first(kept);
    if (kept != all.size() || !std::ranges::is_sorted(members, {}, &Member::value)) {
      std::ranges::stable_sort(members, {}, &Member::value);
      Node& node = graph_->nodes[id];
      node.member_count = static_cast<std::uint32_t>(kept);
      count("tags were dropped", std::exchange(node.annotation_count, 0));
    }
    if (members.empty() || members.back().value >> offset_bits == 0) return;
    for (Member& member : members) {
      if (member.bit_size == 0) continue;
      count("bit-fields in structs of over 2 MiB became narrow integers");
      const Node type = resolved(member.type);
      member.type =
          integer(type.name, type.size, std::exchange(member.bit_size, 0), type.is_signed);
    }
  }

  Graph* graph_;
  types::LoweringReport* report_;
  TypeId index_ = no_type;
  TypeId incomplete_ = no_type;
};

}  // namespace

types::Lowering::Result lower(const Graph& graph, const WriteOptions& options,
                              types::LoweringReport& report) {
  types::Lowering::Result result = lower_kinds(graph, options, report);
  Uses(result.graph, report).lower();
  return result;
}

}  // namespace dverg::btf
