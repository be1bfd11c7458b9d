
#include <algorithm>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/limits.h"
#include "btf/file.h"
#include "types/measure.h"
#include "types/pointer_size.h"
#include "types/soundness.h"

namespace dverg::btf {
namespace {

using types::Kind;
using types::Member;
using types::Name;
using types::Node;
using types::Role;

constexpr std::array<Kind, forms.size()> kinds{
    Kind::void_,   Kind::integer,   Kind::pointer, Kind::array,    Kind::struct_,
    Kind::union_,  Kind::enum_,     Kind::forward, Kind::typedef_, Kind::volatile_,
    Kind::const_,  Kind::restrict_, Kind::unknown, Kind::function, Kind::unknown,
    Kind::unknown, Kind::floating,  Kind::unknown, Kind::type_tag, Kind::enum_};

Kind kind_of(Code code) { return kinds.at(static_cast<std::size_t>(code)); }

class Reader {
 public:
  explicit Reader(const File& file)
      : file_(&file),
        graph_(&contents_.graph),
        ids_(file.end_id()),
        name_budget_(limits::string_table_overlap * file.end_of_strings()),
        names_(file.end_of_strings()) {}

  Contents run(bool with_declarations) && {
    graph_->model = model();
    for (Id id = 1; id < file_->end_id(); ++id) {
      if ((*file_)[id].code() != Code::decl_tag) continue;
      file_->verify(id);
      tags_[(*file_)[id].target()].push_back(id);
    }
    for (Id id = file_->first_id(); id < file_->end_id(); ++id) {
      const Code code = (*file_)[id].code();
      file_->verify(id);
      if (!is_declaration(code) && code != Code::func_proto) refer(id, id);
      if (with_declarations && (code == Code::func || code == Code::var)) declare(id);
    }
    for (Id id = file_->first_id(); id < file_->end_id(); ++id) {
      if ((*file_)[id].code() == Code::datasec) place_variables((*file_)[id]);
    }
    // Converting one adds those that it refers to.
    while (graph_->nodes.size() < sources_.size()) convert(sources_[graph_->nodes.size()]);
    if (const std::optional flaw = types::find_flaw(*graph_))
      file_->fail(sources_[flaw->type], flaw->cause);
    find_enum_forwards();
    return std::move(contents_);
  }

 private:
  types::DataModel model() const {
    if (file_->model()) return *file_->model();
    types::DataModel model{.order = file_->order()};
    for (Id id = 1; id < file_->end_id(); ++id) {
      const Record record = (*file_)[id];
      if (record.code() != Code::int_) continue;
      file_->verify(id);
      if (types::is_long(file_->string(record.name()), record.size())) {
        model.pointer_size = static_cast<std::uint8_t>(record.size());
        break;
      }
    }
    return model;
  }

  Name name(Word offset, Id user) {
    Word& known = names_[offset];
    if (known != 0) return interned_[known];
    const std::string_view text = file_->string(offset);
    if (text.size() > name_budget_)
      file_->fail(user, "has a name that overlaps too many others", ErrorCode::limit);
    name_budget_ -= text.size();
    known = static_cast<Word>(interned_.size());
    return interned_.emplace_back(graph_->names->intern(text));
  }

  TypeId refer(Id id, Id user) {
    if (ids_[id] != no_type) return ids_[id];
    if (is_declaration((*file_)[id].code()))
      file_->fail(user, format("refers to {}, which is a {}", id, (*file_)[id].form().word));
    file_->verify(id);
    sources_.push_back(id);
    return ids_[id] = static_cast<TypeId>(sources_.size() - 1);
  }

  std::span<const Id> tags_of(Id id) const {
    const auto found = tags_.find(id);
    return found != tags_.end() ? found->second : std::span<const Id>();
  }

  void declare(Id id) {
    const Record record = (*file_)[id];
    const bool is_function = record.code() == Code::func;
    if (is_function && (*file_)[record.target()].code() != Code::func_proto)
      file_->fail(id, "is a function without a prototype");
    const Word linkage = is_function ? record.count() : record.extra();
    if (linkage > static_cast<Word>(Linkage::external))
      file_->fail(id, format("has the unknown linkage {}", linkage));
    const types::Symbol& symbol = graph_->symbols.emplace_back(types::Symbol{
        name(record.name(), id), refer(record.target(), id),
        is_function ? types::Symbol::Kind::function : types::Symbol::Kind::data, linkage != 0});
    if (!is_function) variables_[id] = contents_.declarations.size();
    Declaration& declaration = contents_.declarations.emplace_back(
        Declaration{symbol.name.view(), symbol.type, static_cast<Linkage>(linkage)});
    for (const Id tag_id : tags_of(id)) {
      const Record tag = (*file_)[tag_id];
      declaration.tags.push_back(
          {name(tag.name(), tag_id).view(), static_cast<std::int32_t>(tag.extra()), tag.flag()});
    }
  }

  void place_variables(Record section) {
    for (Word index = 0; index < section.count(); ++index) {
      const Word* item = section.item(index);
      const auto found = variables_.find(item[0]);
      if (found == variables_.end()) continue;  // an object also lists its external functions
      Declaration& variable = contents_.declarations[found->second];
      variable.section = name(section.name(), item[0]).view();
      variable.offset = item[1];
      variable.size = item[2];
    }
  }

  void convert(Id id) {
    const Record record = (*file_)[id];
    Node node{.name = name(record.name(), id), .kind = kind_of(record.code())};
    parts_.clear();
    if (record.form().has_target || node.kind == Kind::array)
      node.target = refer(record.target(), id);
    if (node.kind == Kind::integer || node.kind == Kind::floating) {
      read_number(id, node);
    } else if (node.kind == Kind::array) {
      node.size = record.length();
    } else if (node.kind == Kind::forward) {
      node.declares = kind_of(record.tag());
    } else if (node.kind == Kind::function) {
      read_parameters(id, node);
    } else if (types::has_tag(node.kind)) {
      node.size = record.size();
      node.is_signed = node.kind == Kind::enum_ && record.flag();
      node.is_partial = id < file_->first_id() && file_->base()->is_distilled();
      for (Word index = 0; index < record.count(); ++index) parts_.push_back(member(id, index));
    }
    node.is_attribute = node.kind == Kind::type_tag && record.flag();
    for (const Id tag_id : tags_of(id)) {
      const Record tag = (*file_)[tag_id];
      const auto index = static_cast<std::uint64_t>(static_cast<std::int32_t>(tag.extra()));
      parts_.push_back({.name = name(tag.name(), tag_id),
                        .value = index,
                        .bit_size = tag.flag(),
                        .role = Role::annotation});
      ++node.annotation_count;
    }
    graph_->add(node, parts_);
  }

  void read_number(Id id, Node& node) const {
    const Record record = (*file_)[id];
    node.size = record.size();
    if (node.kind == Kind::floating) {
      node.bit_size = static_cast<std::uint16_t>(8 * node.size);
      node.format = node.size <= 4   ? FloatFormat::single
                    : node.size == 8 ? FloatFormat::double_
                                     : FloatFormat::long_double;
      return;
    }
    node.bit_size = static_cast<std::uint16_t>(record.int_bits());
    node.bit_offset = static_cast<std::uint16_t>(record.int_offset());
    node.is_signed = (record.int_encoding() & int_signed) != 0;
    node.is_bool = (record.int_encoding() & int_bool) != 0;
    // An encoding has one flag at most, and writers give that to the sign.
    node.is_char = (record.int_encoding() & int_char) != 0 ||
                   (node.size == 1 && node.name.view().ends_with("char"));
  }

  void read_parameters(Id id, Node& node) {
    const Record record = (*file_)[id];
    node.name = {};
    node.is_variadic = record.count() != 0 && record.item(record.count() - 1)[1] == 0;
    for (Word index = 0; index + node.is_variadic < record.count(); ++index) {
      const Word* item = record.item(index);
      parts_.push_back(
          {.name = name(item[0], id), .type = refer(item[1], id), .role = Role::parameter});
    }
  }

  Member member(Id id, Word index) {
    const Record record = (*file_)[id];
    const Word* item = record.item(index);
    Member result{.name = name(item[0], id), .value = item[1], .role = Role::enumerator};
    if (is_composite(record.code())) {
      const auto [offset, width] = record.place(index);
      return {result.name, offset, refer(item[1], id), static_cast<std::uint16_t>(width)};
    }
    if (record.code() == Code::enum64) {
      result.value |= std::uint64_t{item[2]} << 32;
    } else if (record.flag()) {
      result.value = static_cast<std::uint64_t>(static_cast<std::int32_t>(item[1]));
    }
    return result;
  }

  // An enum that is only declared is written as one without enumerators. C++ has real ones too,
  // which show by another size than int's, or by being held.
  void find_enum_forwards() {
    std::vector<bool> is_held(graph_->nodes.size());
    for (const Member& member : graph_->members) {
      if (member.role != Role::field) continue;
      for (TypeId id = member.type; !is_held[id]; id = (*graph_)[id].target) {
        is_held[id] = true;
        if ((*graph_)[id].kind != Kind::array && !types::is_alias((*graph_)[id].kind)) break;
      }
    }
    for (TypeId id = 1; id < is_held.size(); ++id) {
      Node& node = graph_->nodes[id];
      if (node.kind == Kind::enum_ && node.member_count == 0 && !node.name.empty() &&
          !node.is_partial && (node.size == 0 || (node.size == 4 && !is_held[id])))
        node = {.name = node.name, .kind = Kind::forward, .declares = Kind::enum_};
    }
  }

  const File* file_;
  Contents contents_;
  types::Graph* graph_;
  std::vector<TypeId> ids_;     // by the file's id
  std::vector<Id> sources_{0};  // by the graph's id
  std::uint64_t name_budget_;
  std::vector<Word> names_;  // by offset, an index into `interned_`
  std::vector<Name> interned_{Name()};
  HashMap<Id, std::vector<Id>> tags_;
  HashMap<Id, std::size_t> variables_;
  std::vector<Member> parts_;
};

}  // namespace

Contents read(const File& file, bool with_declarations) {
  return Reader(file).run(with_declarations);
}

}  // namespace dverg::btf
