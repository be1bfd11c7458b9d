#include <algorithm>
#include <string>
#include <vector>

#include "base/format.h"
#include "base/spelling.h"
#include "layout_print.h"

namespace dverg::cli {
namespace {

// "3 bytes and 2 bits"
std::string amount(std::uint64_t bits) {
  if (bits % 8 == 0) return counted(bits / 8, "byte");
  if (bits < 8) return counted(bits, "bit");
  return format("{} and {}", counted(bits / 8, "byte"), counted(bits % 8, "bit"));
}

// "12", or "12:3" for 12 bytes and 3 bits
std::string position(std::uint64_t bits) {
  return bits % 8 == 0 ? std::to_string(bits / 8) : format("{}:{}", bits / 8, bits % 8);
}

void add_place(Text& text, std::string_view file, std::uint32_t line, const Palette& palette) {
  if (!file.empty()) {
    text.add("  ").add(palette.path).name(file);
    if (line != 0) text.add(':').decimal(line);
    text.add(palette.plain);
  }
  text.add('\n');
}

// The rows of one type. They are gathered first, as the widest sets each column.
class Table {
 public:
  Table(const Layout& layout, const LayoutStyle& style) : style_(&style) {
    add_rows(layout, 0, 0, layout.kind == TypeKind::struct_);
  }

  void print(Text& text) const {
    if (rows_.empty()) return;
    constexpr std::size_t widest_name = 40;
    std::size_t number_width = 4;
    std::size_t name_width = 0;
    for (const Row& row : rows_) {
      number_width = std::max(
          {number_width, row.offset.find(':') + 1 == 0 ? row.offset.size() : row.offset.find(':'),
           row.size.size()});
      if (!row.type.empty()) name_width = std::max(name_width, (2 * row.depth) + row.name.size());
    }
    name_width = std::min(name_width, widest_name);
    const Palette& palette = style_->palette;
    text.add(palette.faint)
        .add(format("{:>{}}  {:>{}}", "offset", number_width + 4, "size", number_width + 2));
    text.add(palette.plain).add('\n');
    for (const Row& row : rows_) {
      if (row.is_rule) {
        text.add(palette.faint).add("  ").repeat('-', (2 * number_width) + 6).add("  ");
        text.add(row.note).add(palette.plain).add('\n');
        continue;
      }
      const std::size_t colon = std::min(row.offset.find(':'), row.offset.size());
      text.add(format("{:>{}}{:<2}{:>{}}  ", row.offset.substr(0, colon), number_width + 4,
                      row.offset.substr(colon), row.size, number_width + 2));
      const std::size_t start = text.size();
      text.repeat(' ', 2 * row.depth).add(row.is_gap ? palette.path : "").name(row.name);
      if (row.is_gap) text.add(palette.plain);
      if (!row.type.empty()) text.pad_to(start + name_width).add("  ").name(row.type);
      if (!row.note.empty()) text.add(palette.faint).add("  // ").add(row.note).add(palette.plain);
      text.add('\n');
    }
  }

  // "8 members, 2 holes of 11 bytes, 4 bytes of padding"
  std::string totals(const Layout& layout) const {
    const auto variants = static_cast<std::size_t>(
        std::ranges::count(layout.members, MemberRole::variant, &MemberLayout::role));
    std::string line =
        variants != 0 ? counted(variants, "variant") : counted(layout.members.size(), "member");
    if (holes_ != 0) line += format(", {} in {}", amount(hole_bits_), counted(holes_, "hole"));
    if (layout.padding_bits != 0) line += format(", {} of padding", amount(layout.padding_bits));
    if (holes_ == 0 && layout.padding_bits == 0 && layout.opaque.empty()) line += ", no holes";
    return format("{}, {}", line,
                  counted(cache_lines(layout.size.value_or(0), *style_), "cache line"));
  }

 private:
  struct Row {
    std::string offset{};
    std::string size{};
    std::size_t depth = 0;
    std::string name{};
    std::string type{};
    std::string note{};
    bool is_gap = false;
    bool is_rule = false;
  };
  struct Gap {
    BitRange range;
    std::string_view label;
    bool is_unused;
  };

  static std::vector<Gap> gaps_of(const Layout& layout, std::uint64_t start) {
    std::vector<Gap> gaps;
    gaps.reserve(layout.holes.size() + layout.opaque.size() + 1);
    for (const BitRange& hole : layout.holes) gaps.push_back({hole, "<hole>", true});
    const bool is_virtual = layout.opaque_is_virtual_bases;
    for (const BitRange& range : layout.opaque)
      gaps.push_back({range, is_virtual ? "<virtual bases>" : "<not described>", false});
    const std::uint64_t end = start + (8 * layout.size.value_or(0));
    if (layout.padding_bits != 0)
      gaps.push_back({{end - layout.padding_bits, layout.padding_bits}, "<padding>", true});
    std::ranges::sort(gaps, {}, [](const Gap& gap) { return gap.range.bit_offset; });
    return gaps;
  }

  // In a union or among variants the offsets start over, and what one leaves another may use.
  void add_rows(const Layout& layout, std::uint64_t start, std::size_t depth, bool is_linear) {
    const std::vector<Gap> gaps = gaps_of(layout, start);
    auto gap = gaps.begin();
    const auto add_gaps_before = [&](std::uint64_t offset) {
      for (; gap != gaps.end() && gap->range.bit_offset < offset; ++gap) {
        if (is_linear) add_rule(gap->range.bit_offset);
        rows_.push_back({.offset = position(gap->range.bit_offset),
                         .size = position(gap->range.bit_size),
                         .depth = depth,
                         .name = std::string(gap->label),
                         .is_gap = true});
        const bool is_own_padding = depth == 0 && gap->label == "<padding>";
        if (!gap->is_unused || is_own_padding || (depth != 0 && !is_linear)) continue;
        ++holes_;
        hole_bits_ += gap->range.bit_size;
      }
    };
    for (const MemberLayout& member : layout.members) {
      add_gaps_before(member.bit_offset.value_or(-1));
      const bool is_variant = member.role == MemberRole::variant;
      if (is_linear && !is_variant && member.bit_offset && member.bit_size != 0U)
        add_rule(*member.bit_offset);
      rows_.push_back(row_of(member, depth));
      if (!member.inner) continue;
      add_rows(*member.inner, member.bit_offset.value_or(0), depth + 1,
               is_linear && !is_variant && member.inner->kind == TypeKind::struct_);
    }
    add_gaps_before(-1);
  }

  void add_rule(std::uint64_t bit_offset) {
    const std::uint64_t line = bit_offset / 8 / style_->cache_line;
    if (line <= line_) return;
    line_ = line;
    rows_.push_back({.note = format("cache line {}, from {}", line, line * style_->cache_line),
                     .is_rule = true});
  }

  Row row_of(const MemberLayout& member, std::size_t depth) const {
    Row row{.offset = member.bit_offset ? position(*member.bit_offset) : "?",
            .size = member.bit_size ? position(*member.bit_size) : "?",
            .depth = depth,
            .name = member.name,
            .type = member.type};
    const auto note = [&](std::string_view words) {
      row.note += format("{}{}", row.note.empty() ? "" : "; ", words);
    };
    if (member.role == MemberRole::variant) {
      note(member.discriminant.empty() ? "any other tag" : "tag " + member.discriminant);
      return {.depth = depth, .name = member.name, .note = row.note};
    }
    if (member.role == MemberRole::base) row.name = "(base)";
    if (member.role == MemberRole::virtual_base) row.name = "(virtual base)";
    if (member.role == MemberRole::discriminant) row.name = "(tag)";
    if (row.name.empty()) row.name = "(anonymous)";
    if (member.is_bit_field) row.type += format(" : {}", member.bit_size.value_or(0));
    if (member.is_niche) note("in a niche of a field");
    if (member.stated_alignment != 0) note(format("aligned to {}", member.stated_alignment));
    if (member.is_overlaid) note(member.bit_size == 0U ? "empty" : "its tail is reused");
    if (member.bit_offset && !member.bit_size) note("incomplete");
    const std::uint64_t line_bits = 8 * style_->cache_line;
    const std::uint64_t bits = member.bit_size.value_or(0);
    if (!member.inner && bits <= line_bits &&
        (member.bit_offset.value_or(0) % line_bits) + bits > line_bits)
      note("crosses a cache line");
    return row;
  }

  const LayoutStyle* style_;
  std::vector<Row> rows_;
  std::uint64_t line_ = 0;
  std::uint64_t holes_ = 0;
  std::uint64_t hole_bits_ = 0;
};

void add_heading(Text& text, const Layout& layout, const Palette& palette) {
  const bool has_keyword = layout.kind >= TypeKind::struct_ && layout.kind <= TypeKind::enum_;
  text.add(palette.name);
  if (has_keyword && layout.typedef_of.empty()) text.add(name(layout.kind)).add(' ');
  text.name(layout.name).add(palette.plain);
  if (!layout.typedef_of.empty()) text.add(" = ").name(layout.typedef_of);
  if (!layout.size) {
    text.add(has_keyword ? ": incomplete, as it is only declared" : ": it has no size");
  } else {
    text.add(": ").add(counted(*layout.size, "byte")).add(layout.is_packed ? ", packed" : "");
    text.add(layout.alignment_basis == AlignmentBasis::stated    ? ", aligned to "
             : layout.alignment_basis == AlignmentBasis::natural ? ", natural alignment "
                                                                 : ", alignment perhaps ");
    text.decimal(layout.alignment.value_or(1));
  }
  add_place(text, layout.file, layout.line, palette);
}

void add_body(Text& text, const Layout& layout, const LayoutStyle& style) {
  std::size_t width = 0;
  for (const Enumerator& each : layout.enumerators) width = std::max(width, each.value.size());
  for (const Enumerator& each : layout.enumerators)
    text.add(format("  {:>{}}  ", each.value, width)).name(each.name).add('\n');
  if (layout.size && (layout.kind == TypeKind::struct_ || layout.kind == TypeKind::union_)) {
    const Table table(layout, style);
    table.print(text);
    text.add("  ").add(table.totals(layout)).add('\n');
  }
  if (layout.is_partial) text.add("  It has more members, which cannot be shown.\n");
}

std::string side_text(const Difference::Side& side) {
  if (!side.bit_offset) return side.text;
  return format("{}, offset {}, size {}", side.text, position(*side.bit_offset),
                side.bit_size ? position(*side.bit_size) : "?");
}

// Only what differs.
std::string member_change(const Difference::Side& before, const Difference::Side& after) {
  std::string line;
  const auto add = [&](std::string_view what, std::string_view from, std::string_view to) {
    if (from != to) line += format("{}{} {} -> {}", line.empty() ? "" : ", ", what, from, to);
  };
  if (before.bit_offset && after.bit_offset)
    add("offset", position(*before.bit_offset), position(*after.bit_offset));
  if (before.bit_size && after.bit_size)
    add("size", position(*before.bit_size), position(*after.bit_size));
  add("type", before.text, after.text);
  return line.empty() ? format("{} stands for another type", after.text) : line;
}

}  // namespace

void add_layout_text(Text& text, const LayoutAnswer& answer, const LayoutStyle& style) {
  add_heading(text, answer.layout, style.palette);
  add_body(text, answer.layout, style);
  if (!answer.reordering) return;
  if (const std::optional<Layout>& smaller = answer.reordering->smaller) {
    const std::uint64_t size = smaller->size.value_or(0);
    text.add(format("\nIn this order it takes {}, {} fewer", counted(size, "byte"),
                    answer.layout.size.value_or(0) - size));
    text.add(style.lacks_attributes ? ", if it has no alignment attributes:\n" : ":\n");
    add_body(text, *smaller, style);
  } else if (answer.reordering->obstacle.empty()) {
    text.add("  No smaller order was found.\n");
  } else {
    text.add("  No order is suggested, as ").add(answer.reordering->obstacle).add(".\n");
  }
}

void add_waste_text(Text& text, std::span<const Waste> list, const LayoutStyle& style) {
  const Palette& palette = style.palette;
  text.add(palette.faint).add("  wasted     size  holes  padding  reordered  type");
  text.add(palette.plain).add('\n');
  for (const Waste& waste : list) {
    text.add(format("{:>8} {:>8} {:>6} {:>8} {:>10}  ", (waste.hole_bits + waste.padding_bits) / 8,
                    waste.size, waste.holes, waste.padding_bits / 8,
                    waste.reordered_size ? std::to_string(*waste.reordered_size) : "-"));
    text.add(palette.name).name(waste.name).add(palette.plain);
    add_place(text, waste.file, waste.line, palette);
  }
}

void add_change_text(Text& text, const TypeChange& change, const LayoutStyle& style) {
  using Subject = Difference::Subject;
  text.add(style.palette.name).name(change.name).add(style.palette.plain);
  text.add(": ").add(name(change.kind));
  add_place(text, change.file, change.line, style.palette);
  for (const auto& [subject, member, before, after] : change.differences) {
    text.add(!before ? "  + " : !after ? "  - " : member.empty() ? "    " : "  ~ ");
    text.name(member.empty() ? name(subject) : member).add(": ");
    if (before && after) {
      text.name(subject == Subject::contents ? format("{} changed inside", after->text)
                : subject == Subject::member ? member_change(*before, *after)
                                             : format("{} -> {}", before->text, after->text));
    } else {
      text.name(side_text(before.value_or(after.value_or(Difference::Side()))));
    }
    text.add('\n');
  }
}

}  // namespace dverg::cli
