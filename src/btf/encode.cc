
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/format.h"
#include "base/hash_map.h"
#include "btf/lower.h"
#include "btf/names.h"
#include "btf/table.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::btf {
namespace {

using types::Kind;
using types::Member;
using types::Node;

class Encoder {
 public:
  Encoder(const types::Graph& graph, const WriteOptions& options, types::LoweringReport& report)
      : graph_(&graph),
        options_(&options),
        report_(&report),
        table_(graph.names),
        names_(table_, report),
        ids_(graph.nodes.size()) {}

  Table run(std::span<const Declaration> declarations, std::span<const TypeId> lowered_ids) && {
    const std::size_t records = graph_->nodes.size() + declarations.size();
    table_.reserve(records + (records / 8), (4 * records) + (3 * graph_->members.size()));
    Id next = 1;
    for (TypeId id = 1; id < ids_.size(); ++id) {
      const Kind kind = (*graph_)[id].kind;
      if (kind != Kind::void_ && kind != Kind::unknown) ids_[id] = next++;
    }
    for (TypeId id = 1; id < ids_.size(); ++id) {
      if (ids_[id] != 0) add_type(id);
    }
    for (TypeId id = 1; id < ids_.size(); ++id) {
      const Node& node = (*graph_)[id];
      if (types::is_record(node.kind) || node.kind == Kind::typedef_) {
        add_annotations(id, ids_[id]);
      } else if (node.kind != Kind::function && node.annotation_count != 0) {
        (*report_)["tags were dropped"] += node.annotation_count;
      }
    }
    for (const Declaration& declaration : declarations)
      declare(declaration, lowered_ids[declaration.type]);
    for (auto& [name, entries] : sections_) add_section(name, entries);
    return std::move(table_);
  }

 private:
  struct Entry {
    Word offset;
    Word size;
    Id variable;
  };

  Word fit(std::uint64_t value, std::uint64_t most, TypeId id, std::string_view what) const {
    if (value <= most) return static_cast<Word>(value);
    throw Error(ErrorCode::unsupported,
                format("{} does not fit into BTF: {} is {}, and may be {} at most",
                       types::spell(*graph_, id), what, value, most));
  }
  Word count_of(TypeId id, std::uint64_t more = 0) const {
    return fit((*graph_)[id].member_count + more, most_items, id, "the number of its parts");
  }

  void add_type(TypeId id) {
    const Node& node = (*graph_)[id];
    const auto size = static_cast<Word>(node.size);
    const auto add_reference = [&](Word name, Code code) {
      table_.add({name, info_word(code, 0, node.is_attribute), ids_[node.target]});
    };
    switch (node.kind) {
      case Kind::integer: {
        const Word encoding = node.is_bool ? int_bool : node.is_signed ? int_signed : 0;
        const Word bits = node.bit_size != 0 ? node.bit_size : 8 * size;
        table_.add(
            {table_.use(node.name), info_word(Code::int_, 0, false), size, encoding << 24 | bits});
        return;
      }
      case Kind::floating:
        table_.add({table_.use(node.name), info_word(Code::float_, 0, false), size});
        return;
      case Kind::array:
        fit(types::size_of(*graph_, id).value_or(0), ~Word{0}, id, "its size");
        table_.add({0, info_word(Code::array, 0, false), 0, ids_[node.target], ids_[node.second],
                    fit(node.size, ~Word{0}, id, "its length")});
        return;
      case Kind::forward:
        table_.add({names_.required(node.name),
                    info_word(node.declares == Kind::enum_ ? Code::enum_ : Code::fwd, 0,
                              node.declares == Kind::union_),
                    0});
        return;
      case Kind::struct_:
      case Kind::union_:
        add_record(id);
        return;
      case Kind::enum_:
        add_enum(id);
        return;
      case Kind::function:
        add_prototype(id, false);
        return;
      case Kind::pointer:
        add_reference(0, Code::ptr);
        return;
      case Kind::const_:
        add_reference(0, Code::const_);
        return;
      case Kind::volatile_:
        add_reference(0, Code::volatile_);
        return;
      case Kind::restrict_:
        add_reference(0, Code::restrict_);
        return;
      case Kind::typedef_:
        add_reference(names_.required(node.name), Code::typedef_);
        return;
      case Kind::type_tag:
        add_reference(table_.use(node.name), Code::type_tag);
        return;
      default:
        throw Error(ErrorCode::invalid_argument,
                    format("BTF has no type of the kind {}", name(node.kind)));
    }
  }

  void add_record(TypeId id) {
    const Node& node = (*graph_)[id];
    const std::span members = graph_->members_of(id);
    const bool has_bit_fields =
        std::ranges::any_of(members, [](const Member& member) { return member.bit_size != 0; });
    const Code code = node.kind == Kind::union_ ? Code::union_ : Code::struct_;
    table_.add({names_.optional(node.name), info_word(code, count_of(id), has_bit_fields),
                fit(node.size, ~Word{0}, id, "its size")});
    for (const Member& member : members) {
      const Word offset = fit(member.value, ~Word{0}, id, "the bit offset of a member");
      table_.append({names_.optional(member.name), ids_[member.type],
                     Word{member.bit_size} << offset_bits | offset});
    }
  }

  void add_enum(TypeId id) {
    const Node& node = (*graph_)[id];
    const bool is_wide = node.size > 4 && options_->enum64;
    table_.add({names_.optional(node.name),
                info_word(is_wide ? Code::enum64 : Code::enum_, count_of(id),
                          node.is_signed && options_->enum64),
                static_cast<Word>(node.size)});
    for (const Member& enumerator : graph_->members_of(id)) {
      table_.append({names_.required(enumerator.name), static_cast<Word>(enumerator.value)});
      if (is_wide) {
        table_.append({static_cast<Word>(enumerator.value >> 32)});
      } else if (enumerator.value >> 32 != 0 &&
                 !std::in_range<std::int32_t>(static_cast<std::int64_t>(enumerator.value))) {
        ++(*report_)["enumerators were cut to 32 bits"];
      }
    }
  }

  void add_prototype(TypeId id, bool needs_names) {
    const Node& node = (*graph_)[id];
    table_.add(
        {0, info_word(Code::func_proto, count_of(id, node.is_variadic), false), ids_[node.target]});
    for (unsigned index = 0; const Member& parameter : graph_->members_of(id)) {
      types::Name name = parameter.name;
      if (needs_names && name.empty()) {
        ++(*report_)["unnamed parameters were given names"];
        name = table_.pool().intern(format("__arg{}", index));
      }
      table_.append({names_.optional(name), ids_[parameter.type]});
      ++index;
    }
    if (node.is_variadic) table_.append({0, 0});
  }

  void add_tag(const Tag& tag, Id target) {
    if (!options_->declaration_tags || tag.text.empty() ||
        (tag.is_attribute && !options_->attributes)) {
      ++(*report_)["tags were dropped"];
      return;
    }
    table_.add({table_.use(table_.pool().intern(tag.text)),
                info_word(Code::decl_tag, 0, tag.is_attribute), target,
                static_cast<Word>(tag.index)});
  }

  void add_annotations(TypeId id, Id target) {
    for (const Member& part : graph_->annotations_of(id))
      add_tag({part.name.view(), static_cast<std::int32_t>(part.value), part.bit_size != 0},
              target);
  }

  void declare(const Declaration& declaration, TypeId type) {
    const bool is_function = (*graph_)[type].kind == Kind::function;
    if (declaration.linkage == Linkage::external || declaration.name.empty() ||
        (!is_function && !types::size_of(*graph_, type))) {
      ++(*report_)["symbols without a definition, a name or a complete type were left out"];
      return;
    }
    const Id id = is_function ? add_function(declaration, type) : add_variable(declaration, type);
    for (const Tag& tag : declaration.tags) add_tag(tag, id);
  }

  Id add_function(const Declaration& function, TypeId type) {
    Id prototype = ids_[type];
    if (std::ranges::any_of(graph_->members_of(type), &types::Name::empty, &Member::name)) {
      prototype = table_.end_id();
      add_prototype(type, true);
    }
    const Id id =
        table_.add({names_.required(table_.pool().intern(function.name)),
                    info_word(Code::func, static_cast<Word>(function.linkage), false), prototype});
    add_annotations(type, id);
    return id;
  }

  Id add_variable(const Declaration& variable, TypeId type) {
    const Word name = names_.of_variable(table_.pool().intern(variable.name));
    Id& id = variables_[{name, type, variable.section, variable.offset}];
    if (id != 0) return id;
    id = table_.add(
        {name, info_word(Code::var, 0, false), ids_[type], static_cast<Word>(variable.linkage)});
    if (!variable.section.empty())
      sections_[variable.section].push_back({variable.offset, variable.size, id});
    return id;
  }

  void add_section(std::string_view name, std::vector<Entry>& entries) {
    std::ranges::stable_sort(entries, {}, &Entry::offset);
    std::vector<Word> words{names_.of_variable(table_.pool().intern(name)), 0, 0};
    Word count = 0;
    for (const auto [offset, size, variable] : entries) {
      Word& end = words[2];
      if (size == 0 || offset < end || size > ~offset || count == most_items) {
        ++(*report_)["variables that are empty, overlap or do not fit are in no section"];
        continue;
      }
      end = offset + size;
      words.insert(words.end(), {variable, offset, size});
      ++count;
    }
    words[1] = info_word(Code::datasec, count, false);
    if (count != 0) table_.add(words);
  }

  const types::Graph* graph_;
  const WriteOptions* options_;
  types::LoweringReport* report_;
  Table table_;
  Names names_;
  std::vector<Id> ids_;  // by the graph's id
  HashMap<std::tuple<Word, TypeId, std::string_view, Word>, Id> variables_;
  std::map<std::string_view, std::vector<Entry>> sections_;
};

}  // namespace

Table encode(const types::Graph& graph, std::span<const Declaration> declarations,
             const WriteOptions& options, types::LoweringReport& report) {
  const types::Lowering::Result lowered = lower(graph, options, report);
  return Encoder(lowered.graph, options, report).run(declarations, lowered.ids);
}

}  // namespace dverg::btf
