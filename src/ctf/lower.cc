#include "ctf/lower.h"

#include <functional>
#include <utility>

#include "base/hash_map.h"
#include "ctf/format.h"

namespace dverg::ctf {
namespace {

using types::Graph;
using types::Kind;
using types::Member;
using types::Node;
using types::Symbol;

// A function type, compared without the names of its parameters.
struct Signature {
  const Graph* graph;
  TypeId id;

  bool operator==(const Signature& other) const {
    return (*graph)[id].target == (*graph)[other.id].target &&
           (*graph)[id].is_variadic == (*graph)[other.id].is_variadic &&
           std::ranges::equal(graph->members_of(id), graph->members_of(other.id), {}, &Member::type,
                              &Member::type);
  }

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Signature& signature) {  // NOLINT(*-identifier-naming)
    for (const Member& parameter : signature.graph->members_of(signature.id))
      hash = Hash::combine(std::move(hash), parameter.type);
    return Hash::combine(std::move(hash), (*signature.graph)[signature.id].target);
  }
};

class CtfLowering {
 public:
  CtfLowering(const Graph& graph, types::LoweringReport& report)
      : lowering_(graph, report), graph_(&lowering_.graph()) {}

  types::Lowering::Result run() && {
    lowering_.lower_to_c();
    // It is also how a reader learns the size of a pointer.
    const auto own_long = std::ranges::find_if(graph_->nodes, [&](const Node& node) {
      return is_long(node) && !node.is_signed && node.size == graph_->model.pointer_size;
    });
    index_type_ = own_long != graph_->nodes.end()
                      ? static_cast<TypeId>(own_long - graph_->nodes.begin())
                      : lowering_.integer("long unsigned int", graph_->model.pointer_size, false);
    signatures_.reserve(graph_->symbols.size() / 2);
    for (TypeId id = 1; id < graph_->nodes.size(); ++id) lower(id);
    return std::move(lowering_).finish();
  }

 private:
  void lower(TypeId id) {
    Node& node = graph_->nodes[id];
    lowering_.count("tags were dropped", std::exchange(node.annotation_count, 0));
    if (node.member_count >= most_members) {
      lowering_.count("members past the first 2^24 were left out",
                      node.member_count - (most_members - 1));
      node.member_count = most_members - 1;
    }
    if (node.kind == Kind::type_tag) {
      lowering_.count("tags were dropped");
      lowering_.replace(id, node.target);
    } else if (node.kind == Kind::array) {
      node.second = index_type_;
    } else if (node.kind == Kind::function) {
      lower_function(id);
    } else if (node.kind == Kind::enum_) {
      lower_enum(id);
    } else if (types::is_record(node.kind)) {
      lower_bit_fields(id);
    }
  }

  void lower_function(TypeId id) {
    const std::span parameters = lowering_.members_of(id);
    if (!parameters.empty() && parameters.back().type == no_type) {  // which would mean "..."
      if (placeholder_ == no_type) placeholder_ = graph_->add({});
      parameters.back().type = placeholder_;
    }
    const auto [first, is_new] = signatures_.insert({graph_, id});
    if (!is_new) lowering_.replace(id, first->id);
  }

  void lower_enum(TypeId id) {
    Node& node = graph_->nodes[id];
    node.target = no_type;
    const auto fits = [&](const Member& enumerator) {
      if (node.is_signed)
        return std::in_range<std::int32_t>(static_cast<std::int64_t>(enumerator.value));
      // In an enum of four bytes, the negative number has the same bits.
      return enumerator.value >> (node.size == 4 ? 32 : 31) == 0;
    };
    lowering_.count("enumerators beyond 32 signed bits were left out",
                    lowering_.remove_members(id, std::not_fn(fits)));
    for (Member& enumerator : lowering_.members_of(id)) {
      const auto extended = static_cast<std::uint64_t>(static_cast<std::int32_t>(enumerator.value));
      if (std::exchange(enumerator.value, extended) != extended)
        lowering_.count("unsigned enumerators became negative, with the same bits");
    }
  }

  void lower_bit_fields(TypeId id) {
    for (Member& member : lowering_.members_of(id)) {
      if (member.bit_size == 0) continue;
      TypeId& slice = slices_[{member.type, member.bit_size}];
      if (slice == no_type) {
        slice = graph_->add({.target = member.type,
                             .bit_size = member.bit_size,
                             .kind = Kind::slice,
                             .is_hidden = true});
      }
      member.type = slice;
      member.bit_size = 0;
    }
  }

  types::Lowering lowering_;
  Graph* graph_;
  TypeId index_type_ = no_type;
  TypeId placeholder_ = no_type;
  HashSet<Signature> signatures_;
  HashMap<std::pair<TypeId, std::uint16_t>, TypeId> slices_;
};

void hide_namesakes(Graph& graph, types::LoweringReport& report) {
  const auto rank = [](const Node& node) {
    if (node.kind == Kind::forward) return 2;
    return node.is_local ? 1 : 0;
  };
  std::vector<bool> taken(std::size_t{name_spaces} * (graph.names->size() + 1));
  for (int turn = 0; turn <= 2; ++turn) {
    for (Node& node : graph.nodes) {
      if (node.name.empty() || rank(node) != turn) continue;
      auto is_taken = taken[(std::size_t{name_spaces} * node.name.id()) + name_space_of(node)];
      node.is_hidden = is_taken;
      if (is_taken && node.kind != Kind::forward)
        ++report["types were hidden behind another of their name"];
      is_taken = true;
    }
  }
}

void remove_namesakes(Graph& graph, types::LoweringReport& report) {
  // By name, for each kind of symbol: its type.
  std::array<std::vector<TypeId>, 3> taken;
  for (const bool external : {true, false}) {
    for (Symbol& symbol : graph.symbols) {
      if (symbol.is_external != external || symbol.name.empty() || symbol.type == no_type) continue;
      std::vector<TypeId>& types = taken.at(static_cast<std::size_t>(symbol.kind));
      types.resize(graph.names->size() + 1);
      TypeId& first = types[symbol.name.id()];
      if (first == no_type) {
        first = symbol.type;
        continue;
      }
      if (first != symbol.type) ++report["symbols were left out for another of their name"];
      symbol.type = no_type;
    }
  }
  std::erase_if(graph.symbols,
                [](const Symbol& symbol) { return symbol.name.empty() || symbol.type == no_type; });
}

}  // namespace

types::Lowering::Result lower(const Graph& graph, types::LoweringReport& report) {
  return CtfLowering(graph, report).run();
}

void make_names_unique(Graph& graph, types::LoweringReport& report) {
  hide_namesakes(graph, report);
  remove_namesakes(graph, report);
}

unsigned name_space_of(const Node& node) {
  const Kind kind = node.kind == Kind::forward ? node.declares : node.kind;
  return types::has_tag(kind)
             ? 1 + static_cast<unsigned>(kind) - static_cast<unsigned>(Kind::struct_)
             : 0;
}

}  // namespace dverg::ctf
