#include <algorithm>
#include <span>

#include "base/format.h"
#include "fields_names.h"
#include "fields_print.h"
#include "profile/spelling.h"

namespace dverg::cli {
namespace {

// Unless a type was asked for by name.
constexpr std::size_t longest_type = 80;
constexpr std::size_t longest_member_type = 40;
constexpr std::size_t longest_label = 56;
constexpr std::size_t members_in_full = 12;
constexpr std::size_t longest_order = 24;
constexpr std::size_t most_inner_fields = 4;
constexpr std::size_t most_shared_lines = 5;

std::string percent(std::uint64_t part, std::uint64_t whole) {
  return format("{:.1f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string place_of(const CodeLine& line) {
  return line.file.empty() ? line.function : format("{}:{}", base_name(line.file), line.line);
}

// The rows of one type. They are gathered first, as the widest sets each column.
class Table {
 public:
  Table(const FieldProfile& profile, const TypeHeat& type, const FieldsView& view)
      : type_(&type), view_(&view), cache_line_(profile.cache_line) {
    const std::span members = type.layout ? type.layout->members : std::span<const MemberLayout>();
    std::vector<Fields> by_member(members.size() + 1);
    for (const FieldHeat& field : type.fields)
      by_member[field.member.value_or(members.size())].push_back(&field);
    for (std::size_t index = 0; index < members.size();) {
      std::size_t end = index;
      while (end < members.size() && by_member[end].empty()) ++end;
      if (end - index > 1 && members.size() > members_in_full && !view.is_chosen) {
        add_rule(members[index]);
        rows_.push_back({.offset = std::to_string(members[index].bit_offset.value_or(0) / 8),
                         .name = format("({} members)", end - index)});
        index = end;
      }
      for (; index <= end && index < members.size(); ++index)
        add_member(members[index], by_member[index]);
    }
    add_fields(by_member.back(), "", "");
  }

  void print(Text& text) const {
    std::size_t name_width = 5;
    for (const Row& row : rows_) {
      if (!row.type.empty()) name_width = std::max(name_width, row.name.size());
    }
    std::size_t place_column = 0;
    for (const Row& row : rows_) {
      const std::size_t width =
          row.type.empty() ? row.name.size() : name_width + 2 + row.type.size();
      if (!row.place.empty() && width <= longest_type) place_column = std::max(place_column, width);
    }
    const Palette& palette = view_->palette;
    text.add(palette.faint).add("  samples   share   reads  writes  offset   size  field");
    text.add(palette.plain).add('\n');
    for (const Row& row : rows_) {
      const bool is_hot = row.heat.samples != 0;
      text.add(is_hot ? "" : palette.faint);
      const std::size_t start = text.size();
      if (is_hot) {
        text.add(format("{:>9} {:>7} {:>7} {:>7}", row.heat.samples,
                        percent(row.heat.samples, type_->heat.samples), row.heat.reads,
                        row.heat.writes));
      }
      text.pad_to(start + 33);
      text.add(row.is_rule ? "  -------------  " : format(" {:>7} {:>6}  ", row.offset, row.size));
      const std::size_t name_start = text.size();
      text.name(row.name);
      if (!row.type.empty()) text.pad_to(name_start + name_width).add("  ").name(row.type);
      if (row.name.empty()) {
        text.add("      ").add(palette.path).name(row.place);
      } else if (!row.place.empty()) {
        text.pad_to(name_start + place_column).add("  ");
        text.add(palette.path).name(row.place);
      }
      text.add(palette.plain).add('\n');
    }
  }

 private:
  using Fields = std::vector<const FieldHeat*>;
  struct Row {
    Heat heat{};
    std::string offset{};
    std::string size{};
    std::string name{};
    std::string type{};
    std::string place{};
    bool is_rule = false;
  };

  void add_rule(const MemberLayout& member) {
    const std::uint64_t line = member.bit_offset.value_or(0) / 8 / cache_line_;
    if (line <= line_) return;
    line_ = line;
    rows_.push_back({.name = format("cache line {}", line), .is_rule = true});
  }

  void add_member(const MemberLayout& member, Fields fields) {
    const std::uint64_t bit = member.bit_offset.value_or(0);
    const std::uint64_t bits = member.bit_size.value_or(0);
    add_rule(member);
    Row row{.offset = member.bit_offset ? std::to_string(bit / 8) : "?",
            .size = member.is_bit_field ? format(":{}", bits) : std::to_string(bits / 8),
            .name = member.name,
            .type = view_->is_chosen ? member.type : shortened(member.type, longest_member_type)};
    if (row.name.empty()) row.name = member.role == MemberRole::field ? "(anonymous)" : "(base)";
    if (member.role == MemberRole::discriminant) row.name = "(tag)";
    // A row has only its own samples, not those of the rows below, so that the column adds up.
    const auto own = std::ranges::find(fields, member.name, &FieldHeat::path);
    if (own != fields.end()) {
      add_field(std::move(row), **own);
      fields.erase(own);
    } else {
      rows_.push_back(std::move(row));
    }
    add_fields(std::move(fields), "  ", member.name);
  }

  void add_fields(Fields fields, std::string_view indent, const std::string& member) {
    Heat rest;
    const std::size_t count = fields.size();
    if (count > most_inner_fields + 1 && !view_->is_chosen) {
      std::ranges::stable_sort(fields, std::greater(),
                               [](const FieldHeat* field) { return field->heat.samples; });
      for (; fields.size() > most_inner_fields; fields.pop_back()) rest += fields.back()->heat;
      std::ranges::sort(fields);
    }
    for (const FieldHeat* field : fields) {
      std::string label = label_of(*field);
      if (label.starts_with(member + '.') && label.find(',' + member) == std::string::npos)
        label.erase(0, member.size());
      if (!view_->is_chosen) label = shortened(label, longest_label);
      add_field({.offset = std::to_string(field->offset),
                 .size = std::to_string(field->size),
                 .name = format("{}{}", indent, label.empty() ? "(through a pointer)" : label)},
                *field);
    }
    if (rest.samples != 0)
      rows_.push_back({.heat = rest, .name = format("{}({} more)", indent, count - fields.size())});
  }

  void add_field(Row row, const FieldHeat& field) {
    row.heat = field.heat;
    const std::size_t others = field.lines.size() - 1;
    if (!view_->is_chosen || others == 0) {
      row.place = place_of(field.lines.front()) + (others != 0 ? format(" +{}", others) : "");
    }
    rows_.push_back(std::move(row));
    if (!view_->is_chosen || others == 0) return;
    for (const LineHeat& line : field.lines) {
      rows_.push_back({.place = format("{} at {} in {}", line.heat.samples, place_of(line),
                                       shortened(line.function, longest_label))});
    }
  }

  const TypeHeat* type_;
  const FieldsView* view_;
  std::uint64_t cache_line_;
  std::uint64_t line_ = 0;
  std::vector<Row> rows_;
};

class Report {
 public:
  Report(Text& text, const FieldProfile& profile, const FieldsView& view)
      : text_(text), profile_(profile), view_(view), palette_(view.palette) {}

  void add() {
    add_heading();
    if (profile_.total.samples == 0) return;
    if (!view_.is_chosen) add_ranking();
    add_false_sharing();
    for (const std::size_t index : view_.types) add_type(profile_.types[index]);
  }

 private:
  std::string title_of(const TypeHeat& type) const {
    const std::string name = view_.is_chosen ? type.name : shortened(type.name, longest_type);
    if (type.kind == SampleKind::variable) return name + " (variables)";
    return type.layout ? name : name + " (through pointers)";
  }

  void add_heading() {
    const std::uint64_t samples = profile_.total.samples;
    text_.add(counted(samples, "sample"));
    if (!profile_.events.empty()) text_.add(" of ").name(profile::listed(profile_.events));
    if (profile_.precise_samples != samples) {
      text_.add(profile_.precise_samples == 0
                    ? ", each"
                    : format(", {} of them", samples - profile_.precise_samples));
      text_.add(" moved back to the instruction that ran before it.\n");
      text_.add("They show time stalled at an access, not cache misses");
    } else if (samples != 0) {
      text_.add(", all precise");
    }
    text_.add(".\n");
  }

  void add_ranking() {
    const auto add_row = [&](std::uint64_t samples, std::string_view label, std::string_view hue) {
      text_.add(format("{:>9} {:>7}  ", samples, percent(samples, profile_.total.samples)));
      text_.add(hue).name(label).add(palette_.plain).add('\n');
    };
    text_.add('\n')
        .add(palette_.faint)
        .add("  samples   share  type")
        .add(palette_.plain)
        .add('\n');
    for (const std::size_t index : view_.types)
      add_row(profile_.types[index].heat.samples, title_of(profile_.types[index]), palette_.name);
    if (const std::size_t others = profile_.types.size() - view_.types.size(); others != 0)
      add_row(view_.rest(profile_).samples, format("({})", counted(others, "more type")), "");
    for (auto index = static_cast<std::size_t>(SampleKind::stack); index < sample_kind_count;
         ++index) {
      std::string label = format("({})", name(static_cast<SampleKind>(index)));
      std::ranges::replace(label, '_', ' ');
      if (profile_.kinds[index].samples != 0)
        add_row(profile_.kinds[index].samples, label, palette_.faint);
    }
    add_row(profile_.total.samples, "total", "");
  }

  void add_type(const TypeHeat& type) {
    text_.add('\n').add(palette_.name).name(title_of(type)).add(palette_.plain).add(": ");
    text_.add(format("{}, {} of all", counted(type.heat.samples, "sample"),
                     percent(type.heat.samples, profile_.total.samples)));
    const std::uint64_t size = type.layout ? type.layout->size.value_or(0) : 0;
    if (type.layout) {
      text_.add("; ").add(counted(size, "byte"));
      if (!type.layout->file.empty()) {
        text_.add("  ").add(palette_.path).name(type.layout->file).add(':');
        text_.decimal(type.layout->line).add(palette_.plain);
      }
    }
    text_.add('\n');
    Table(profile_, type, view_).print(text_);
    const bool shows_lines = size > profile_.cache_line;
    if (type.layout && shows_lines && !type.has_certain_lines) {
      text_.add(palette_.faint);
      text_.add(format("  Aligned to {}: the cache lines hold only for an object that starts one.",
                       type.layout->alignment.value_or(1)));
      text_.add(palette_.plain).add('\n');
    }
    if (type.order) add_order(*type.order, size);
    if (!type.obstacle.empty())
      text_.add("  The hot fields lie apart, but no order is suggested, as ")
          .add(type.obstacle)
          .add(".\n");
  }

  void add_order(const SuggestedOrder& order, std::uint64_t size) {
    const bool is_listed = view_.is_chosen || order.members.size() <= longest_order;
    text_.add(format("\n  In {} order the hot fields take {}, not {}",
                     is_listed ? "this" : "another", counted(order.lines_after, "cache line"),
                     order.lines_before));
    if (order.size != size) text_.add(format(", and the type {}", counted(order.size, "byte")));
    text_.add(is_listed ? ":\n" : "; --type shows it.\n");
    if (!is_listed) return;
    for (const SuggestedOrder::Member& member : order.members)
      text_.add("    ").name(member.declaration).add(member.is_hot ? ";  // hot\n" : ";\n");
  }

  void add_false_sharing() {
    std::size_t count = 0;
    for (const SharedLine& line : profile_.false_sharing) {
      const auto is_shown = [&](const SharedLine::Use& use) {
        const std::optional<std::size_t> type = profile_.instructions[use.instruction].type;
        return type && std::ranges::binary_search(view_.types, *type);
      };
      if (view_.is_chosen ? std::ranges::none_of(line.uses, is_shown) : ++count > most_shared_lines)
        continue;
      text_.add(format("\nLikely false sharing in the cache line at {:#x} of process {}:\n",
                       line.address, line.pid));
      text_.add(palette_.faint).add("  samples  offset  access  thread");
      text_.add(palette_.plain).add('\n');
      for (const SharedLine::Use& use : line.uses) add_use(use);
    }
    if (count > most_shared_lines) {
      text_.add(format("\nAnd in {}; --type and --json show them.\n",
                       counted(count - most_shared_lines, "more line")));
    }
  }

  void add_use(const SharedLine::Use& use) {
    const InstructionHeat& instruction = profile_.instructions[use.instruction];
    std::string what = "(unknown)";
    if (instruction.type) {
      const TypeHeat& type = profile_.types[*instruction.type];
      const FieldHeat& field = type.fields[instruction.field];
      what = shortened(type.name, longest_type);
      const bool is_member = field.variable.empty() && field.through.empty();
      if (!label_of(field).empty()) what += (is_member ? "." : " ") + label_of(field);
    }
    text_.add(format("{:>9} {:>7}  {:<6}  {} ", use.samples, use.offset,
                     use.writes ? "write" : "read", use.tid));
    text_.name(use.thread).add("  ").add(palette_.name).name(what).add(palette_.plain).add("  ");
    text_.add(palette_.path).name(place_of(instruction.line)).add(palette_.plain).add('\n');
  }

  Text& text_;
  const FieldProfile& profile_;
  const FieldsView& view_;
  const Palette& palette_;
};

}  // namespace

void add_fields_text(Text& text, const FieldProfile& profile, const FieldsView& view) {
  Report(text, profile, view).add();
}

}  // namespace dverg::cli
