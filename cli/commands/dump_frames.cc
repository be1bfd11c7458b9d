#include "commands/dump_frames.h"

#include "base/json.h"

namespace dverg::cli {
namespace {

Text& add_offset(Text& text, std::int64_t offset) {
  return (offset < 0 ? text : text.add('+')).decimal(offset);
}

}  // namespace

FramePrinter::FramePrinter(const CallFrames& frames) : frames_(&frames), first_names_(128) {
  for (std::size_t i = 0; i < first_names_.size(); ++i) first_names_[i] = frames.register_name(i);
}

Text& FramePrinter::add_register(Text& text, std::uint64_t number) const {
  if (number < first_names_.size()) return text.add(first_names_[number]);
  return text.add(frames_->register_name(number));
}

Text& FramePrinter::add_rule(Text& text, const CallFrameEntry& entry, const CfaRule& rule) const {
  switch (rule.kind) {
    case CfaRule::Kind::register_offset:
      return add_offset(add_register(text, rule.base), rule.offset);
    case CfaRule::Kind::expression:
      return text.add('(').add(entry.spell(rule.expression)).add(')');
    case CfaRule::Kind::undefined:
      break;
  }
  return text.add("undefined");
}

Text& FramePrinter::add_rule(Text& text, const CallFrameEntry& entry,
                             const RegisterRule& rule) const {
  switch (rule.kind) {
    case RegisterRule::Kind::at_offset:
      return add_offset(text.add("[cfa"), rule.operand).add(']');
    case RegisterRule::Kind::is_offset:
      return add_offset(text.add("cfa"), rule.operand);
    case RegisterRule::Kind::in_register:
      return add_register(text, rule.operand);
    case RegisterRule::Kind::at_expression:
      return text.add('[').add(entry.spell(rule.expression)).add(']');
    case RegisterRule::Kind::is_expression:
      return text.add('(').add(entry.spell(rule.expression)).add(')');
    case RegisterRule::Kind::same_value:
      return text.add("same");
    case RegisterRule::Kind::undefined:
      break;
  }
  return text.add("undefined");
}

void FramePrinter::add_text(Text& text, const CallFrameEntry& entry) const {
  text.add("entry ").hex(entry.begin()).add("..").hex(entry.end());
  text.add(" (").add(entry.section()).add('+').hex(entry.offset()).add(", return address in ");
  add_register(text, entry.return_address_register());
  text.add(entry.is_signal_frame() ? ", signal frame)\n" : ")\n");
  entry.for_each_row([&](const CallFrameRow& row) {
    add_rule(text.add("  ").hex(row.begin).add(" cfa="), entry, row.cfa);
    for (const RegisterRule& rule : row.rules) {
      add_rule(add_register(text.add(' '), rule.number).add('='), entry, rule);
    }
    if (row.return_address_is_signed) text.add(" signed");
    text.add('\n');
  });
}

void FramePrinter::add_json(Text& text, const CallFrameEntry& entry) const {
  thread_local Text scratch;
  const auto fresh = []() -> Text& {
    scratch.clear();
    return scratch;
  };
  JsonWriter json(text);
  json.begin_object();
  json.key("section").string(entry.section());
  json.key("offset").hex(entry.offset());
  json.key("begin").hex(entry.begin());
  json.key("end").hex(entry.end());
  json.key("return_address_register");
  json.string(add_register(fresh(), entry.return_address_register()).view());
  json.key("signal_frame").boolean(entry.is_signal_frame());
  json.key("rows").begin_array();
  entry.for_each_row([&](const CallFrameRow& row) {
    json.begin_object();
    json.key("address").hex(row.begin);
    json.key("cfa").string(add_rule(fresh(), entry, row.cfa).view());
    json.key("rules").begin_object();
    for (const RegisterRule& rule : row.rules) {
      json.key(add_register(fresh(), rule.number).view());
      json.string(add_rule(fresh(), entry, rule).view());
    }
    json.end_object().key("signed").boolean(row.return_address_is_signed).end_object();
  });
  json.end_array().end_object().end_line();
}

}  // namespace dverg::cli
