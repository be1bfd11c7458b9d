// Changes a type graph step by step, keeping its ids stable and its indexes current.
//
// Types, members and symbols are only appended, so going back mostly means truncating. Where an
// older type changes, its node goes into an undo log first. Every operation checks
// all that it can refuse before it changes anything.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"
#include "base/hash_map.h"
#include "dverg/dictionary_parts.h"
#include "types/graph.h"

namespace dverg::types {

class Copier;

template <typename... Args>
[[noreturn, gnu::cold]] void refuse(Refusal refusal, fmt::format_string<const Args&...> pattern,
                                    const Args&... arguments) {
  throw DictionaryError(refusal, format_arguments(pattern, fmt::make_format_args(arguments...)));
}

// The member, with the bits that CTF keeps in a bit-field's type moved into it.
Member unsliced(const Graph& graph, Member member);

// C's name spaces, then those of variables and symbols.
enum class NameSpace : std::uint8_t { ordinary, struct_, union_, enum_, variable, symbol };
constexpr NameSpace space_of(Kind kind) {
  return kind == Kind::struct_  ? NameSpace::struct_
         : kind == Kind::union_ ? NameSpace::union_
         : kind == Kind::enum_  ? NameSpace::enum_
                                : NameSpace::ordinary;
}
constexpr Kind tag_or_kind(const Node& node) {
  return node.kind == Kind::forward ? node.declares : node.kind;
}

// For one thread, together with its parent. Ids are checked where a function does not say
// otherwise.
class Builder : public std::enable_shared_from_this<Builder> {
 public:
  // Takes over the graph's types, of which a later one that repeats a root's name becomes hidden.
  Builder(Graph graph, std::shared_ptr<Builder> parent);
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Graph& graph() const { return graph_; }
  std::shared_ptr<const Graph> shared_graph() const { return {shared_from_this(), &graph_}; }
  const Node& at(TypeId id) const {
    if (!graph_.has(id)) refuse(Refusal::bad_id, "there is no type {:#x}", id);
    return graph_[id];
  }
  // Resolves the id, and refuses unless that gives the kind. `struct_` stands for unions too.
  TypeId expect(TypeId id, Kind kind) const;

  // `node` has no name yet. A struct or union that is not `is_sized` grows with its members.
  TypeId add(Node node, std::string_view name = {}, bool is_sized = true);
  TypeId add_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset);
  TypeId add_array(const ArrayInfo& array);
  void set_array(TypeId id, const ArrayInfo& array);
  TypeId add_function(const FunctionInfo& function);
  void add_member(TypeId record, std::string_view name, TypeId type,
                  std::optional<std::uint32_t> bit_size, std::optional<std::uint64_t> bit_offset);
  void add_enumerator(TypeId id, std::string_view name, std::int64_t value);
  void add_symbol(Symbol::Kind kind, std::string_view name, TypeId type);
  void rename(std::string Graph::* which, std::string_view name);
  TypeId copy(Builder& source, TypeId id);

  Snapshot snapshot();
  void rollback(Snapshot snapshot);
  void commit();
  void discard();

  // These give `no_type` if there is none, here or in the parent.
  TypeId find(NameSpace space, std::string_view name) const;
  TypeId find(std::string_view c_name) const;
  TypeId pointer_to(TypeId id) const;

  std::optional<TypeId> find_symbol(NameSpace space, std::string_view name) const;
  std::optional<std::uint64_t> alignment(TypeId id) const;
  // A member or enumerator of the type itself, whose id must be good. Null if there is none.
  const Member* find_part(TypeId id, std::string_view name) const;
  std::optional<Member> find_member(TypeId record, std::string_view name) const;

 private:
  friend class Copier;

  // What a type needs in order to grow. It is logged and restored with its node.
  struct Growth {
    std::uint64_t end = 0;       // in bits: where the members so far end, without tail padding
    std::uint32_t capacity = 0;  // of its run of members; at least their number, if not 0
    StatedAlignment asked{};     // the most that a member asks for
    StatedAlignment allowed{};   // the most that the members' offsets permit, if they limit it
    bool is_unsized : 1 = false;
    bool knows_end : 1 = false;
  };
  // What others know about a type.
  struct Links {
    // The pointers and qualifiers of one type form a list, the newest first.
    TypeId first_derived = no_type;
    TypeId next_derived = no_type;
    std::uint32_t pins = 0;              // the layouts that depend on this one
    StatedAlignment pinned_alignment{};  // valid while there are any
    bool was_embedded : 1 = false;       // at some time, so it might close a cycle
    bool was_compared : 1 = false;       // by a `Copier`, which must hear of any change
    bool held_unnamed : 1 = false;       // a struct or union, as a member, at some time
  };
  struct State {
    Growth growth;
    Links links;
  };
  struct Change {
    TypeId id;
    Node node;
    Growth growth;
  };
  struct Renaming {
    std::string Graph::* which;
    std::string name;
  };
  struct Mark {
    std::uint64_t serial;
    std::size_t nodes, members, symbols, changes, pins, renamings;
  };
  using PartIndex = HashMap<std::uint32_t, std::uint32_t>;  // by the name's id
  struct IndexedParts {
    PartIndex places;
    std::uint32_t count = 0;
  };

  static std::size_t index_of(TypeId id) { return id & ~Graph::child_bit; }
  const Builder& owner(TypeId id) const { return graph_.owns(id) ? *this : *parent_; }
  Builder& owner(TypeId id) { return graph_.owns(id) ? *this : *parent_; }
  const State& state(TypeId id) const { return owner(id).states_[index_of(id)]; }
  State& state(TypeId id) { return owner(id).states_[index_of(id)]; }

  // builder.cc
  Name intern(std::string_view name);
  void check(const Node& node, std::string_view name) const;
  void check_object(TypeId id) const;
  void check_slice(TypeId base, std::uint32_t bit_size, std::uint32_t bit_offset) const;
  Node array_node(const ArrayInfo& array) const;
  TypeId changeable(TypeId id, Kind kind) const;
  TypeId append(const Node& node, std::span<const Member> parts = {});
  void enter(TypeId id);
  Node& change(TypeId id);
  void append_part(TypeId id, const Member& part);
  void check_room(TypeId id, Name name, Refusal if_duplicate) const;

  // builder_layout.cc
  struct Placement;
  Placement place(TypeId record, const Member& field, bool is_bit_field,
                  std::optional<std::uint64_t> bit_offset) const;
  Growth growth_of(TypeId record) const;
  TypeId innermost(TypeId id) const;
  bool embeds(TypeId outer, TypeId inner) const;
  void pin(TypeId id, bool needs_alignment);
  void pin_members(TypeId record);

  // builder_scopes.cc
  TypeId unnamed_record(const Member& member) const;
  void note_unnamed(TypeId record, std::uint32_t index);
  std::vector<std::string_view> names_within(std::span<const Member> members) const;
  std::vector<TypeId> scopes_of(TypeId record) const;
  void check_scopes(TypeId record, const Member& member);
  void enter_scopes(TypeId record);

  // builder_history.cc
  Mark mark() const;
  void restore(const Mark& to);
  void forget_last_type();

  // builder_lookup.cc
  std::uint32_t own_entry(NameSpace space, Name name) const;
  std::uint32_t& entry(NameSpace space, Name name);
  const Member* find_own_part(TypeId id, Name name) const;
  TypeId& derived_list(TypeId target);
  std::vector<TypeId> derived_from(TypeId target) const;
  TypeId first_derived(TypeId target, Kind kind) const;
  TypeId find_base(std::span<const std::string_view> words) const;
  std::vector<TypeId> qualified(const std::vector<TypeId>& types, unsigned qualifiers) const;

  Graph graph_;
  std::shared_ptr<Builder> parent_;
  std::size_t children_ = 0;
  std::vector<State> states_;  // beside the nodes

  // By space, then by the name's id: a type, or 1 more than the index of a symbol.
  std::array<std::vector<std::uint32_t>, 6> entries_;
  HashMap<TypeId, TypeId> derived_from_parent_;
  // Only of types with too many parts to search, and brought up to date when used.
  mutable HashMap<TypeId, IndexedParts> indexed_parts_;
  // Where a struct is an unnamed member: the holder, and the member's index. A rollback leaves
  // stale ones, so each is checked when used.
  HashMap<TypeId, HashSet<std::pair<TypeId, std::uint32_t>>> holders_;
  // All that a struct's members name, through unnamed ones too. Made when first needed.
  HashMap<TypeId, HashSet<std::string_view>> scope_names_;

  std::vector<Mark> marks_;  // the last commit, then the snapshots
  std::vector<Change> changes_;
  std::vector<TypeId> pins_;
  std::vector<Renaming> renamings_;

  std::uint64_t revision_ = 0;  // counts the changes that make what a `Copier` knows untrue
  std::unique_ptr<Copier> copier_;
};

constexpr bool is_derived(const Node& node) {
  return (node.kind == Kind::pointer || is_qualifier(node.kind)) && node.size == 0;
}

// Whether it is found by its name. gcc also names function types, after their functions.
inline bool is_root(const Node& node) {
  return !node.is_hidden && !node.name.empty() && node.kind != Kind::function;
}

constexpr NameSpace space_of(Symbol::Kind kind) {
  return kind == Symbol::Kind::variable ? NameSpace::variable : NameSpace::symbol;
}

}  // namespace dverg::types
