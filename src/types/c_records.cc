// Makes a C compiler put each member where the original has it.
#include <elf.h>

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

#include "base/format.h"
#include "types/c_model.h"

namespace dverg::types::c {
namespace {

// Larger gaps are arrays. Unnamed bit-fields are better for the others, as loaders of BPF programs
// look for every named member in the kernel.
constexpr std::uint64_t longest_unnamed_padding = 64;

class RecordLayout {
 public:
  RecordLayout(Model& model, TypeId id) : model_(model), graph_(*model.graph), id_(id) {}

  void run() {
    const Node& node = graph_[id_];
    wanted_ = usable(node.alignment);
    std::vector<Field> fields = collect();
    const bool is_empty = fields.empty() && !has_hidden_data_ && !node.is_partial && node.size <= 1;
    if (node.kind == Kind::union_) {
      for (Field& field : fields) {
        if (field.offset != 0) field = wrap(Kind::struct_, {field}, end_byte(field));
      }
    } else {
      fields = without_overlaps(std::move(fields));
    }
    Type type = arrange(node.kind, fields, node.size, wanted_, true);
    type.name = node.name.view();
    type.core = id_;
    type.is_empty = is_empty;
    model_[id_] = std::move(type);
  }

 private:
  std::uint64_t end_of(const Field& field) const {
    return field.offset + (field.bit_size != 0 ? field.bit_size : 8 * *model_[field.type].size);
  }
  std::uint64_t end_byte(const Field& field) const { return round_up(end_of(field), 8) / 8; }

  // Keeps an alignment that the members as written might not give the record.
  void want(std::uint64_t alignment) {
    if (alignment != 0 && graph_[id_].size % alignment == 0) wanted_ = std::max(wanted_, alignment);
  }

  // The members in order of offset, each with a complete type and within the record.
  std::vector<Field> collect() {
    const Node& node = graph_[id_];
    std::vector<Field> fields;
    fields.reserve(node.member_count);
    for (const Member& member : graph_.members_of(id_)) {
      if (const std::optional field = to_field(member)) fields.push_back(*field);
    }
    if (!std::ranges::is_sorted(fields, {}, &Field::offset))
      std::ranges::stable_sort(fields, {}, &Field::offset);

    // One of unknown size reaches to the next offset, unless a later member shares its own.
    std::uint64_t limit = node.size;
    std::uint64_t next = 8 * node.size;
    for (Field& field : std::views::reverse(fields)) {
      if (node.kind == Kind::struct_) limit = std::exchange(next, field.offset) / 8;
      const bool is_sized = model_[field.type].size.has_value();
      if (is_sized && end_byte(field) <= node.size) continue;
      model_.count(Loss::opaque_member);
      const std::uint64_t start = field.offset / 8;
      field = {field.name.empty() ? "__anon" : field.name, model_.bytes(limit - start), 8 * start};
    }
    return fields;
  }

  std::optional<Field> to_field(const Member& member) {
    const Type& core = model_.core_of(member.type);
    Field field{member.name.view(), member.type, member.bit_offset(), usable(member.alignment)};
    if (member.role == Role::virtual_base) {
      model_.count(Loss::virtual_base);
      has_hidden_data_ = true;
      want(core.alignment.least);
      return std::nullopt;
    }
    if (member.role == Role::base) {
      const unsigned index = bases_++;
      model_.count(core.is_empty ? Loss::empty_base : Loss::base);
      if (core.is_empty) return std::nullopt;
      field.name = graph_.names->intern(format("__base{}", index)).view();
    }
    if (member.role == Role::discriminant && field.name.empty()) field.name = "__discriminant";
    if (member.role == Role::variant || member.role == Role::default_variant)
      model_.count(Loss::variant);
    if (member.bit_size != 0 && field.name.empty()) return std::nullopt;  // it is padding

    std::uint64_t bits = member.bit_size;
    if (bits == 0 && field.offset % 8 != 0 && core.is_integer) bits = 8 * *core.size;
    const bool is_placed = bits != 0 ? make_bit_field(field, bits) : field.offset % 8 == 0;
    if (!is_placed || field.offset > 8 * graph_[id_].size) {
      model_.count(Loss::lost_member);
      has_hidden_data_ = true;
      return std::nullopt;
    }
    if (field.name.empty() && core.form == Form::record) {
      // Only a bare struct or union can be anonymous, and an attribute would change its size.
      if (model_[field.type].form == Form::qualified) model_.count(Loss::qualifier);
      field.type = core.core;
    } else if (field.name.empty()) {
      field.name = "__anon";
    }
    if (field.name.empty() || field.bit_size != 0) want(std::exchange(field.aligned, 0));
    return field;
  }

  bool make_bit_field(Field& field, std::uint64_t bits) {
    const Type& type = model_[field.type];
    const Type& core = model_.core_of(field.type);
    const std::uint64_t size = core.is_integer ? *core.size : 0;
    const bool is_enum = core.form == Form::enum_;
    // Only an underlying type makes an enum signed that has no negative value.
    const Node& source = graph_[core.source];
    const bool is_signed = core.is_signed || (source.is_signed && source.target != no_type);
    const bool fits =
        bits <= (core.name == "_Bool" ? 1 : 8 * size) && !(is_enum && bits < core.count);
    // Compilers disagree on bit-fields of realigned typedefs, and on the sign of an enum with a
    // mode.
    const bool is_plain = !type.has_atomic && type.alignment.least == core.alignment.least &&
                          type.alignment.most == core.alignment.most && core.mode_size == 0 &&
                          is_signed == core.is_signed;
    field.bit_size = static_cast<std::uint16_t>(bits);
    if (fits && is_plain) {
      // The sign of a plain char depends on the compiler's options.
      if (core.form == Form::word && core.name == "char") field.type = model_.integer(1, is_signed);
      return true;
    }
    model_.count(Loss::bit_field_type);
    want(type.alignment.least);
    field.type = model_.integer(std::max(size, std::bit_ceil(round_up(bits, 8) / 8)), is_signed);
    return field.type != no_type;
  }

  // Members that share bits become an anonymous union, of anonymous structs where they need
  // padding.
  std::vector<Field> without_overlaps(std::vector<Field> fields) {
    const auto overlaps = [&](const Field& one, const Field& next) {
      return end_of(one) > next.offset;
    };
    if (std::ranges::adjacent_find(fields, overlaps) == fields.end()) return fields;
    std::ranges::stable_sort(fields, {}, [&](const Field& field) {
      return std::pair(field.offset, end_of(field) != field.offset);
    });
    std::vector<Field> result;
    for (auto first = fields.begin(); first != fields.end();) {
      std::uint64_t end = end_byte(*first);
      auto last = first + 1;
      for (; last != fields.end() && last->offset < 8 * end; ++last)
        end = std::max(end, end_byte(*last));
      if (std::adjacent_find(first, last, overlaps) == last) {
        result.insert(result.end(), first, last);
      } else {
        result.push_back(unite({first, last}, end));
      }
      first = last;
    }
    return result;
  }

  Field unite(std::span<const Field> group, std::uint64_t end) {
    model_.count(Loss::overlap);
    const std::uint64_t start = group.front().offset / 8;
    std::vector<std::vector<Field>> lanes;
    for (Field field : group) {
      const std::uint64_t alignment = std::max(field.aligned, model_[field.type].alignment.least);
      if (field.offset / 8 % alignment == 0) want(alignment);
      field.offset -= 8 * start;
      field.aligned = 0;
      if (lanes.empty() || end_of(lanes.back().back()) > field.offset) lanes.emplace_back();
      lanes.back().push_back(field);
    }
    std::vector<Field> choices;
    for (const std::vector<Field>& lane : lanes) {
      const bool is_bare = lane.size() == 1 && lane.front().offset == 0;
      choices.push_back(is_bare ? lane.front() : wrap(Kind::struct_, lane, end_byte(lane.back())));
    }
    Field whole = wrap(Kind::union_, choices, end - start);
    whole.offset = 8 * start;
    return whole;
  }

  Field wrap(Kind tag, const std::vector<Field>& fields, std::uint64_t size) {
    return {.type = model_.add(arrange(tag, fields, size, 0, false))};
  }

  // Where a compiler puts the field after `end`, if its type has this alignment.
  std::uint64_t natural_offset(const Field& field, std::uint64_t end,
                               std::uint64_t alignment) const {
    const std::uint64_t unit = 8 * std::max(alignment, field.aligned);
    const bool fits =
        field.bit_size != 0 && (end % unit) + field.bit_size <= 8 * *model_[field.type].size;
    return fits ? end : round_up(end, unit);
  }

  bool needs_packing(std::span<const Field> fields, std::uint64_t size) const {
    return std::ranges::any_of(fields, [&](Field field) {
      const std::uint64_t alignment = model_[field.type].alignment.most;
      field.aligned = 0;
      return size % alignment != 0 ||
             natural_offset(field, field.offset, alignment) != field.offset;
    });
  }

  void pad(Type& record, std::uint64_t from, std::uint64_t to) {
    if (record.tag == Kind::union_) from = 0;
    // Elsewhere an unnamed bit-field may align its record.
    const bool is_x86 = graph_.model.machine == EM_X86_64 || graph_.model.machine == EM_386;
    while (from < to) {
      const std::uint64_t bytes = from % 8 == 0 ? (to - from) / 8 : 0;
      if (bytes > (record.tag == Kind::union_ ? 0 : longest_unnamed_padding)) {
        record.fields.push_back({"__padding", model_.bytes(bytes), from});
        from += 8 * bytes;
        continue;
      }
      std::uint64_t unit = 8;
      while (unit > 1 && (unit > bytes || from / 8 % unit != 0 || *record.size % unit != 0))
        unit /= 2;
      const std::uint64_t bits = std::min(to - from, (8 * unit) - (from % 8));
      record.fields.push_back({.type = model_.integer(unit, unit > 1),
                               .offset = from,
                               .bit_size = static_cast<std::uint16_t>(bits)});
      if (!is_x86 && !record.is_packed)
        record.alignment.most = std::max(record.alignment.most, unit);
      from += bits;
    }
  }

  // The fields do not overlap, or are at offset 0 of a union.
  Type arrange(Kind tag, std::span<const Field> fields, std::uint64_t size, std::uint64_t wanted,
               bool may_be_flexible) {
    Type record{
        .form = Form::record, .tag = tag, .size = size, .is_packed = needs_packing(fields, size)};
    record.fields.reserve(fields.size());
    std::uint64_t end = 0;
    for (Field field : fields) {
      const Alignment own = record.is_packed ? Alignment{} : model_[field.type].alignment;
      if (field.aligned <= own.least || (field.offset / 8 | size) % field.aligned != 0)
        field.aligned = 0;
      if (tag == Kind::struct_) {
        const bool is_loose_bits = record.is_packed && field.bit_size != 0;
        const auto lands = [&](std::uint64_t alignment) {
          return (is_loose_bits ? end : natural_offset(field, end, alignment)) == field.offset;
        };
        if (!lands(own.least) || !lands(own.most)) pad(record, end, field.offset);
      }
      record.alignment = {std::max({record.alignment.least, own.least, field.aligned}),
                          std::max({record.alignment.most, own.most, field.aligned})};
      end = std::max(end, end_of(field));
      record.fields.push_back(field);
    }
    if (wanted > record.alignment.least && size % wanted == 0) {
      record.aligned = wanted;
      record.alignment = {wanted, std::max(wanted, record.alignment.most)};
    }
    if (round_up(end, 8 * record.alignment.least) != 8 * size) {
      pad(record, end, 8 * size);
    } else if (may_be_flexible && tag == Kind::struct_ && fields.size() > 1) {
      record.fields.back().is_flexible = true;
    }
    return record;
  }

  Model& model_;
  const Graph& graph_;
  TypeId id_;
  std::uint64_t wanted_ = 0;
  unsigned bases_ = 0;
  bool has_hidden_data_ = false;
};

}  // namespace

void lay_out_record(Model& model, TypeId id) { RecordLayout(model, id).run(); }

}  // namespace dverg::types::c
