#include "accesses_print.h"

#include <algorithm>

#include "base/format.h"
#include "base/json.h"
#include "dverg/functions.h"
#include "frame_text.h"
#include "words.h"

namespace dverg::cli {
namespace {

const Frame& innermost(const Location& location) { return frames_or_blank(location).front(); }

void add_target(Text& text, const Access& access) {
  if (access.type.empty()) {
    text.add(name(access.kind));
    if (!access.variable.empty()) text.add(' ').name(access.variable);
    if (!access.spilled.empty()) text.add(", a pointer to ").name(access.spilled);
    return;
  }
  text.name(access.type);
  if (access.kind == AccessKind::variable) {
    text.add(' ').name(access.variable);
  } else if (!access.fields.empty()) {
    const bool is_wide = access.fields.size() > 1;
    text.add(is_wide ? ".{" : ".");
    for (const std::string& field : access.fields)
      text.add(&field != &access.fields.front() ? ", " : "").name(field);
    text.add(is_wide ? "}" : "");
  }
}

// "read 8 struct node.next [flow]"
void add_meaning(Text& text, const Access& access, const Palette& palette) {
  const std::size_t start = text.size();
  text.add(access.is_read && access.is_written ? "r/w   " : access.is_read ? "read  " : "write ");
  text.decimal(access.size).pad_to(start + 8).add(' ');
  const bool is_typed = !access.type.empty();
  add_target(text.add(is_typed ? palette.name : palette.faint), access);
  text.add(palette.plain);
  if (access.kind == AccessKind::field && !access.variable.empty())
    text.add(" of ").name(access.variable);
  if (access.fields.empty() && !access.through.empty()) text.add(" through ").name(access.through);
  if (is_typed || access.kind == AccessKind::unknown)
    text.add(palette.faint).add(" [").add(name(access.evidence)).add(']').add(palette.plain);
}

std::string_view sentence_for(AddressAccesses::Absence absence) {
  using enum AddressAccesses::Absence;
  if (absence == no_function) return "no function is here";
  return absence == no_instruction ? "no instruction starts here" : "no memory access";
}

template <typename Visit>
void for_each_count(const AccessTotals& totals, AccessKind kind, const Visit& visit) {
  const auto& row = totals.counts.at(static_cast<std::size_t>(kind));
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i] != 0) visit(name(static_cast<AccessEvidence>(i)), row[i]);
  }
}

void add_totals_json(Text& text, const AccessTotals& totals) {
  JsonWriter json(text);
  json.begin_object().key("accesses").number(totals.count()).key("kinds").begin_object();
  for (std::size_t i = 0; i < AccessTotals::kinds; ++i) {
    json.key(name(static_cast<AccessKind>(i))).begin_object();
    for_each_count(
        totals, static_cast<AccessKind>(i),
        [&](std::string_view word, std::uint64_t count) { json.key(word).number(count); });
    json.end_object();
  }
  json.end_object();
  json.key("typed").number(totals.count(AccessKind::field) + totals.count(AccessKind::variable));
  json.key("unknown").number(totals.count(AccessKind::unknown));
  json.key("bare_scalars").number(totals.bare_scalars);
  json.key("several_arms").number(totals.several_arms).end_object().end_line();
}

}  // namespace

void AccessPrinter::add_json(Text& text, const Access& access, std::string_view evidence,
                             std::string_view function, const Location* location) const {
  JsonWriter json(text);
  json.begin_object().key("address").hex(access.address).key("kind").string(name(access.kind));
  json.key("type").string_or_null(access.type).key("field");
  access.fields.empty() ? json.null() : json.string(access.fields.front());
  json.key("offset");
  access.type.empty() ? json.null() : json.number(access.offset);
  json.key("evidence").string(evidence).key("fields").begin_array();
  for (const std::string& field : access.fields) json.string(field);
  json.end_array().key("size").number_or_null(access.size);
  json.key("read").boolean(access.is_read).key("write").boolean(access.is_written);
  json.key("variable").string_or_null(access.variable);
  json.key("through").string_or_null(access.through);
  json.key("function").string_or_null(function);
  if (location != nullptr) {
    json.key("file").string_or_null(innermost(*location).file);
    json.key("line").number_or_null(innermost(*location).line);
    json.key("instruction");
    access.size != 0 ? json.string(accesses_->spell(access.address).text) : json.null();
  }
  json.end_object().end_line();
}

void AccessPrinter::add_place(Text& text, std::string_view function,
                              const Location* location) const {
  if (!function.empty()) text.add(" in ").name(function);
  if (location != nullptr && !innermost(*location).file.empty()) {
    const Frame& frame = innermost(*location);
    text.add(" at ").add(style_->palette.path).name(frame.file);
    text.add(':').decimal(frame.line).add(style_->palette.plain);
  }
  text.add('\n');
}

void AccessPrinter::add_access(Text& text, const Access& access, std::string_view function,
                               const Location* location) const {
  if (style_->json) {
    add_json(text, access, name(access.evidence), function, location);
    return;
  }
  add_meaning(text.hex(access.address).add(' '), access, style_->palette);
  add_place(text, function, location);
}

void AccessPrinter::add_answer(Text& text, std::uint64_t address, const AddressAccesses& answer,
                               const Location& location) const {
  for (const Access& access : answer.accesses) add_access(text, access, answer.function, &location);
  if (!answer.accesses.empty()) return;
  if (style_->json) {
    add_json(text, {.address = address}, name(answer.absence), answer.function, &location);
  } else {
    add_place(text.hex(address).add(' ').add(sentence_for(answer.absence)), answer.function,
              &location);
  }
}

void AccessPrinter::add_source_line(Text& text, const Location& location) {
  const Frame& frame = innermost(location);
  const Palette& palette = style_->palette;
  text.add("  ").add(palette.path).name(base_name(frame.file)).add(':').decimal(frame.line);
  text.add(palette.plain);
  if (frame.inlined) text.add(" (").name(frame.function).add(')');
  auto known = sources_.find(frame.file);
  if (known == sources_.end()) {
    auto lines = read_source(frame.file, style_->source_folders);
    known = sources_.emplace(frame.file, lines.value_or(std::vector<std::string>())).first;
  }
  if (frame.line <= known->second.size()) {
    std::string line(trimmed(known->second[frame.line - 1]));
    std::ranges::replace(line, '\t', ' ');
    text.add(line.empty() ? "" : "  ").name(line);
  }
  text.add('\n');
}

void AccessPrinter::add_disassembly(Text& text, const AccessListing& listing) {
  const Locations locations =
      symbolizer_->symbolize(listing.instructions, {.names = NameStyle::bare});
  const std::span all = listing.instructions;
  const auto index_of = [&](std::uint64_t address) -> std::size_t {
    return std::ranges::lower_bound(all, address) - all.begin();
  };
  if (style_->json) {
    for (const Access& access : listing.accesses)
      add_access(text, access, listing.function, &locations[index_of(access.address)]);
    return;
  }
  const Palette& palette = style_->palette;
  text.add(listing.is_whole ? "" : "inlined into ").add(palette.name);
  text.name(or_unknown(listing.function)).add(palette.plain);
  const Locations entry = symbolizer_->symbolize(listing.entry_address);
  Location outermost;
  outermost.frames = frames_or_blank(entry[0]).last(1);
  add_place(text, {}, &outermost);

  // A cold part may lie before the entry, and is shown last.
  const std::size_t first = index_of(listing.entry_address) % all.size();
  const Frame* last = nullptr;
  std::uint64_t last_end = all[first];
  for (std::size_t step = 0; step < all.size(); ++step) {
    const std::size_t index = (first + step) % all.size();
    const std::uint64_t address = all[index];
    const InstructionText instruction = accesses_->spell(address);
    if (std::exchange(last_end, address + instruction.size) != address) text.add("    ...\n");
    const Frame& frame = innermost(locations[index]);
    if (frame.line != 0 &&
        (last == nullptr || frame.line != last->line || frame.file != last->file)) {
      add_source_line(text, locations[index]);
      last = &frame;
    }
    text.add("    ").add(palette.faint).hex(address).add(palette.plain).add("  ");
    constexpr std::size_t width = 38;
    const std::size_t start = text.size();
    text.add(instruction.text);
    if (!instruction.callee.empty()) text.add(" <").name(instruction.callee).add('>');
    std::string_view gap = "  ";
    for (const Access& access :
         std::ranges::equal_range(listing.accesses, address, {}, &Access::address))
      add_meaning(text.pad_to(start + width).add(std::exchange(gap, "; ")), access, palette);
    text.add('\n');
  }
  text.add('\n');
}

void AccessPrinter::add_totals(Text& text, const AccessTotals& totals) const {
  if (style_->json) {
    add_totals_json(text, totals);
    return;
  }
  for (std::size_t i = 0; i < AccessTotals::kinds; ++i) {
    const auto kind = static_cast<AccessKind>(i);
    text.add(format("{:<9}{:>9}", name(kind), totals.count(kind)));
    std::string_view gap = "  ";
    if (kind == AccessKind::field || kind == AccessKind::variable || kind == AccessKind::unknown) {
      for_each_count(totals, kind, [&](std::string_view word, std::uint64_t count) {
        text.add(std::exchange(gap, ", ")).add(word).add(' ').decimal(count);
      });
    }
    text.add('\n');
  }
  text.add(format("{:<9}{:>9}\n", "total", totals.count()));
  const std::optional<double> coverage = totals.coverage();
  if (!coverage) return;
  text.add(
      format("\nCoverage: {:.1f}% of the accesses that are not stack, constant or linkage have "
             "a type.\nOf the fields, {} are bare scalars, and {} name several arms of a union.\n",
             100 * *coverage, totals.bare_scalars, totals.several_arms));
}

}  // namespace dverg::cli
