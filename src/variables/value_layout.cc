// The writing half of a layout: from objects and their types to slots.

#include "variables/value_layout.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "base/format.h"
#include "base/limits.h"
#include "types/measure.h"
#include "types/spelling.h"
#include "variables/pieces.h"

namespace dverg::variables {
namespace {

using types::Kind;
using types::Role;
using Shown = Value::Kind;

std::vector<types::Member> members_of(const types::Graph& graph, TypeId type) {
  const std::span members = graph.members_of(types::resolve(graph, type));
  return {members.begin(), members.end()};  // a copy, as the graph grows
}

// A class that points into a text of someone else's, and knows the length.
bool is_string_view(std::string_view name) {
  const auto [scope, bare] = split_name(name);
  return name == "&str" || name == "&mut str" ||
         ((scope == "std::" || scope == "std::__1::") &&
          bare.starts_with("basic_string_view<char,"));
}

bool is_counted_string(std::string_view name) {
  const auto [scope, bare] = split_name(name);
  return is_string_view(name) || name == "alloc::string::String" ||
         (scope == "alloc::boxed::" && bare.starts_with("Box<str,")) ||
         (scope == "std::__cxx11::" && bare.starts_with("basic_string<char,"));
}

// The libraries nest these parts differently in each version.
struct StringParts {
  std::optional<Object> pointer;
  std::optional<Object> length;
  unsigned budget = 64;

  void search(Objects& objects, const Object& record) {
    for (const types::Member& member : members_of(objects.graph(), record.type)) {
      if (budget == 0 || (pointer && length)) return;
      --budget;
      const Object part = objects.part(record, member);
      const types::Node node = objects.graph()[types::resolve(objects.graph(), part.type)];
      const std::string_view name = member.name.view();
      if (node.kind == Kind::struct_) {
        search(objects, part);
      } else if (node.kind == Kind::pointer) {
        if (!pointer && name != "_M_resource") pointer = part;
      } else if (name == "_M_string_length" || name == "_M_len" || name == "__size_" ||
                 name == "length" || name == "len") {
        length = part;
      }
    }
  }
};

// Each name is one bit or made of named bits, and they do not simply count up.
bool has_flags(std::span<const types::Member> members) {
  std::uint64_t bits = 0;
  for (const types::Member& member : members) {
    if (std::has_single_bit(member.value)) bits |= member.value;
  }
  const auto mixed = std::ranges::count_if(
      members, [](const types::Member& member) { return std::popcount(member.value) > 1; });
  return std::popcount(bits) > mixed + 1 && (mixed == 0 || bits > 7 || members.size() < 5) &&
         std::ranges::all_of(members, [&](const auto& one) { return (one.value & ~bits) == 0; });
}

}  // namespace

types::Node LayoutWriter::node_of(TypeId type) const {
  return objects_->graph()[types::resolve(objects_->graph(), type)];
}

std::string_view LayoutWriter::keep(std::string_view text) {
  return text.empty() ? std::string_view() : layout_->texts_.emplace_back(text);
}

LayoutWriter::Slot& LayoutWriter::push(std::string_view name, Shown kind, Form form) {
  if (depth_ == 0) top_ = layout_->slots_.size();
  return layout_->slots_.emplace_back(Slot{{.kind = kind, .name = keep(name)}, form});
}

std::size_t LayoutWriter::open(std::string_view name, Shown kind) {
  push(name, kind, Form::whole);
  ++depth_;
  return layout_->slots_.size() - 1;
}

void LayoutWriter::close(std::size_t slot, bool is_cut) {
  --depth_;
  Value& value = layout_->slots_[slot].value;
  value.nested = static_cast<std::uint32_t>(layout_->slots_.size() - slot - 1);
  value.is_cut = is_cut;
}

bool LayoutWriter::has_room() const {
  return depth_ <= limits_.depth && layout_->slots_.size() - top_ <= limits_.parts;
}

Term LayoutWriter::bytes_of(const Object& object, std::uint64_t whole, std::uint64_t offset,
                            std::uint64_t size) const {
  const std::endian order = objects_->graph().model.order;
  return join(slice(object.storage, 8 * whole, {8 * offset, 8 * size}, order), 8 * size, false,
              order);
}

Shown LayoutWriter::add(std::string_view name, const Object& object) {
  const std::size_t slot = layout_->slots_.size();
  add_by_type(name, object);
  return layout_->slots_[slot].value.kind;
}

void LayoutWriter::add_number(std::string_view name, const Term& term, Shown kind, bool is_signed,
                              unsigned real_size) {
  Slot& slot = push(name, kind, kind == Shown::floating ? Form::floating : Form::number);
  slot.value.is_signed = is_signed;
  slot.value.real_size = static_cast<std::uint8_t>(real_size);
  slot.second = slot.first = requests_->number(term);
}

void LayoutWriter::add_string(std::string_view name, const Term& address, bool is_pointer) {
  push(name, Shown::string, Form::terminated).first =
      requests_->text({.address = address, .longest = text_limit(), .is_pointer = is_pointer});
}

void LayoutWriter::add_fixed(std::string_view name, Shown kind, std::string_view text) {
  push(name, kind, Form::fixed).value.text = keep(text);
}

void LayoutWriter::add_by_type(std::string_view name, const Object& object) {
  if (add_counted_string(name, object)) return;
  const types::Node node = node_of(object.type);
  switch (node.kind) {
    case Kind::integer:
      add_integer(name, object, node);
      break;
    case Kind::enum_:
      add_enum(name, object, node);
      break;
    case Kind::floating:
      add_float(name, object, node);
      break;
    case Kind::pointer:
    case Kind::reference:
    case Kind::rvalue_reference:
      add_pointer(name, object, node);
      break;
    case Kind::array:
      add_elements(name, object, node);
      break;
    case Kind::struct_:
    case Kind::union_:
      add_record(name, object);
      break;
    default:
      add_unshown(name, object);
  }
}

void LayoutWriter::add_unshown(std::string_view name, const Object& object) {
  const Piece& first = object.storage.front();
  if (first.kind == Piece::Kind::unavailable) {
    add_fixed(name, Shown::unavailable, first.term.reason());
    return;
  }
  add_fixed(
      name, Shown::unavailable,
      format("of type {}, which {}", types::spell(objects_->graph(), object.type),
             node_of(object.type).kind == Kind::forward ? "is only declared" : "cannot be shown"));
}

void LayoutWriter::add_integer(std::string_view name, const Object& object,
                               const types::Node& node) {
  if (node.size != 16 || object.bit_size != 0) {
    const Shown kind = node.is_bool    ? Shown::boolean
                       : is_text(node) ? Shown::character
                                       : Shown::integer;
    add_number(name, objects_->value(object), kind, node.is_signed);
    return;
  }
  const bool is_little = objects_->graph().model.order == std::endian::little;
  Slot& slot = push(name, Shown::integer, Form::wide);
  slot.value.is_signed = node.is_signed;
  slot.first = requests_->number(bytes_of(object, 16, is_little ? 0 : 8, 8));
  slot.second = requests_->number(bytes_of(object, 16, is_little ? 8 : 0, 8));
}

void LayoutWriter::add_enum(std::string_view name, const Object& object, const types::Node& node) {
  const std::vector<types::Member> members = members_of(objects_->graph(), object.type);
  ValueLayout::Enum names{.has_flags = has_flags(members)};
  for (const types::Member& member : members)
    names.names.push_back({member.value, keep(member.name.view())});
  std::ranges::stable_sort(names.names, {}, &ValueLayout::Enum::Name::number);
  Slot& slot = push(name, Shown::enumerator, Form::enumerator);
  slot.value.is_signed = node.is_signed;
  slot.first = requests_->number(objects_->value(object));
  slot.second = static_cast<std::uint32_t>(layout_->enums_.size());
  layout_->enums_.push_back(std::move(names));
}

void LayoutWriter::add_float(std::string_view name, const Object& object, const types::Node& node) {
  const std::uint16_t machine = objects_->graph().model.machine;
  if ((node.format == FloatFormat::single && node.size == 4) ||
      node.format == FloatFormat::double_) {
    add_number(name, objects_->value(object), Shown::floating, true,
               static_cast<unsigned>(node.size));
  } else if (node.format == FloatFormat::long_double && node.name.view() == "long double" &&
             (machine == EM_X86_64 || machine == EM_386)) {
    add_number(name, bytes_of(object, node.size, 0, 8), Shown::floating, true, 16);
    layout_->slots_.back().second = requests_->number(bytes_of(object, node.size, 8, 2));
  } else {
    add_unshown(name, object);
  }
}

void LayoutWriter::add_pointer(std::string_view name, const Object& object,
                               const types::Node& node) {
  const types::Node target = node_of(node.target);
  const bool is_reference = node.kind != Kind::pointer || node.name.view().starts_with('&');
  if (is_reference && is_counted_string(target.name.view())) {
    add_by_type(name, objects_->target(object));
  } else if (node.kind != Kind::pointer || !is_text(target)) {
    add_number(name, objects_->value(object), Shown::hex, false);
  } else if (object.storage.front().kind != Piece::Kind::implicit_pointer) {
    add_string(name, objects_->value(object), /*is_pointer=*/true);
  } else {
    const Object first = objects_->target(object);
    const std::string_view constant = as_text(first.storage.front().bytes);
    if (const std::size_t end = constant.find('\0'); end != std::string_view::npos) {
      add_fixed(name, Shown::string, constant.substr(0, end));
    } else {
      add_string(name, objects_->value(object));
    }
  }
}

void LayoutWriter::add_characters(std::string_view name, const Object& array) {
  const types::Node node = node_of(array.type);
  const Term address = objects_->address(array);
  // Before C99, an array that runs on past its struct was given the length 0 or 1.
  if (node.is_unbounded || node.size == 0 || (node.size == 1 && array.ends_record)) {
    add_string(name, address);
    return;
  }
  Slot& slot = push(name, Shown::string, address.is_known() ? Form::characters : Form::packed);
  slot.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(node.size, text_limit()));
  slot.value.is_cut = slot.size < node.size;
  if (address.is_known()) {
    slot.first = requests_->text({address, slot.size});
    return;
  }
  slot.first = static_cast<std::uint32_t>(layout_->words_.size());
  for (std::uint32_t index = 0; index < slot.size; ++index)
    layout_->words_.push_back(requests_->number(bytes_of(array, node.size, index, 1)));
}

void LayoutWriter::add_elements(std::string_view name, const Object& object,
                                const types::Node& node) {
  if (is_text(node_of(node.target))) {
    add_characters(name, object);
  } else if (node.is_unbounded) {
    add_fixed(name, Shown::unavailable, "an array of no fixed length; name an element");
  } else {
    add_array(name, node.size, [&](std::uint64_t index) {
      add_by_type({}, objects_->element(object, static_cast<std::int64_t>(index)));
    });
  }
}

bool LayoutWriter::add_counted_string(std::string_view name, const Object& object) {
  const types::Node node = node_of(object.type);
  const std::string_view type = node.name.view();
  if (!is_counted_string(type)) return false;
  Term pointer;
  Term length;
  if (type.starts_with("std::__cxx11::") &&
      type.find(", std::allocator<char>") != std::string_view::npos) {
    // clang may leave its definition to libstdc++, whose ABI fixes the layout.
    const std::uint64_t word = objects_->graph().model.pointer_size;
    pointer = bytes_of(object, (2 * word) + 16, 0, word);
    length = bytes_of(object, (2 * word) + 16, word, word);
  } else {
    StringParts parts;
    if (node.kind == Kind::struct_) parts.search(*objects_, object);
    if (!parts.pointer || !parts.length) return false;
    pointer = objects_->value(*parts.pointer);
    length = objects_->value(*parts.length);
  }
  std::uint64_t size = text_limit();
  if (length.kind() == Term::Kind::constant)
    size = std::clamp<std::uint64_t>(length.number(), 1, size);
  Slot& slot = push(name, Shown::string, Form::counted);
  slot.second = requests_->number(length);
  slot.first = requests_->text({pointer, static_cast<std::uint32_t>(size), is_string_view(type)});
  return true;
}

void LayoutWriter::add_record(std::string_view name, const Object& object) {
  const std::size_t record = open(name, Shown::record);
  const bool is_whole = add_members(object, 0);
  close(record, !is_whole || node_of(object.type).is_partial);
}

// False if some are left out.
bool LayoutWriter::add_members(const Object& record, unsigned levels) {
  const std::size_t own = layout_->slots_.size() - 1;
  for (const types::Member& member : members_of(objects_->graph(), record.type)) {
    if (!has_room() || levels > limits::scope_depth) return false;
    const Object part = objects_->part(record, member);
    const types::Node node = node_of(part.type);
    const std::size_t slot = layout_->slots_.size();
    if (member.role == Role::discriminant) {
      const Term number = objects_->value(part);
      const auto bits = static_cast<unsigned>(8 * node.size);
      layout_->slots_[own].form = Form::variants;
      layout_->slots_[own].size = bits;
      layout_->slots_[own].first = requests_->number(number.bits(0, bits, false));
    } else if (member.role == Role::base || member.role == Role::virtual_base) {
      if (node.kind == Kind::forward || node.member_count != 0) add_by_type(node.name.view(), part);
    } else if (!member.name.empty()) {
      add_by_type(member.name.view(), part);
      layout_->slots_[slot].discriminant = member.value;
      layout_->slots_[slot].is_default = member.role == Role::default_variant;
    } else if (types::is_record(node.kind) && !add_members(part, levels + 1)) {
      return false;
    }
  }
  return true;
}

}  // namespace dverg::variables
