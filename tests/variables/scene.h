// A module with one function at 0x1000 to 0x1100, and ways to ask about its variables.
#pragma once

#include <string>
#include <vector>

#include "base/format.h"
#include "support/frame_writer.h"
#include "support/modules.h"
#include "variables/locator.h"

namespace dverg::test {

inline EntryTree variable(std::string name) { return entry(Tag::variable).name(std::move(name)); }
inline EntryTree variable(std::string name, std::string expression) {
  return variable(std::move(name)).text(At::location, std::move(expression), Form::exprloc);
}
inline EntryTree function_of(std::vector<EntryTree> members) {
  return subprogram("f").code(0x1000, 0x1100).children(std::move(members));
}
inline UnitTree unit_of(std::vector<EntryTree> members) {
  return {.root = compile_unit().code(0x1000, 0x1100).children(std::move(members))};
}

// "[r7+8]" is a load. Operations other than a sum are "?".
inline std::string spell(const variables::Term& term) {
  using Kind = variables::Term::Kind;
  switch (term.kind()) {
    case Kind::unknown:
      return format("<{}>", term.reason());
    case Kind::constant:
      return std::to_string(static_cast<std::int64_t>(term.number()));
    case Kind::register_:
      return format("r{}", term.number());
    case Kind::entry_register:
      return format("entry r{}", term.number());
    case Kind::module_address:
      return format("module {:#x}", term.number());
    case Kind::thread_local_:
      return format("thread {}", term.number());
    case Kind::load:
      return "[" + spell(term.left()) + "]";
    default:
      return term.op() == dwarf::Op::plus ? spell(term.left()) + "+" + spell(term.right()) : "?";
  }
}

inline std::string spell(const variables::Storage& storage) {
  using Kind = variables::Piece::Kind;
  std::string text;
  for (const variables::Piece& piece : storage) {
    if (!text.empty()) text += ", ";
    if (piece.kind == Kind::bytes) {
      text += "bytes " + std::string(piece.bytes.begin(), piece.bytes.end());
    } else if (piece.target) {
      text += format("&{}+{}", piece.target->unit().string(piece.target->value(At::name)),
                     piece.offset);
    } else {
      if (piece.kind == Kind::memory) text += "at ";
      if (piece.kind == Kind::register_) text += "in ";
      text += spell(piece.term);
    }
    if (piece.bit_size != 0) text += format(" :{}@{}", piece.bit_size, piece.bit_offset);
  }
  return text;
}

// "x: in r3; y: <optimized out>"
inline std::string locals_at(const Module& module, dwarf::Moment moment) {
  variables::CodePoint point = variables::point_at(*module.state(), moment.address).value();
  point.moment = moment;
  const variables::Scopes scopes(point);
  const variables::Locator locator(*module.state(), scopes);
  std::string text;
  for (const variables::Variable& local : scopes.locals()) {
    text += format("{}{}: {}", text.empty() ? "" : "; ", local.name,
                   spell(locator.locate(local.entry)));
  }
  return text;
}

}  // namespace dverg::test
