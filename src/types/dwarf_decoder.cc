#include "types/dwarf_decoder.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/limits.h"
#include "dwarf/annotations.h"
#include "dwarf/declarations.h"
#include "dwarf/languages.h"
#include "dwarf/operation.h"
#include "types/measure.h"

namespace dverg::types {
namespace {

using dwarf::Entry;
using dwarf::Value;

enum class BaseEncoding : std::uint8_t {
  address = 0x01,
  boolean,
  complex_float,
  float_,
  signed_,
  signed_char,
  unsigned_,
  unsigned_char,
  imaginary_float,
  decimal_float = 0x0f,
  utf,
};

bool is_signed(const Value& encoding) {
  const auto known = static_cast<BaseEncoding>(encoding.number);
  return known == BaseEncoding::signed_ || known == BaseEncoding::signed_char;
}

bool is_constant(const Value& value) {
  const dwarf::ValueClass found = dwarf::value_class(value.form);
  return value &&
         (found == dwarf::ValueClass::constant || found == dwarf::ValueClass::signed_constant);
}

// Empty if it needs more than 64 bits.
std::optional<std::uint64_t> narrowed(const Value& value, std::endian order, bool with_sign) {
  if (value.data == nullptr) return value.number;
  if (value.number != 16) return std::nullopt;
  const bool is_little = order == std::endian::little;
  const auto low = load<std::int64_t>(value.data + (is_little ? 0 : 8), order);
  const auto high = load<std::int64_t>(value.data + (is_little ? 8 : 0), order);
  return high == (with_sign ? low >> 63 : 0) ? std::optional(low) : std::nullopt;
}

void set_base_encoding(const Value& encoding, Node& node) {
  const auto floating = [&](std::uint64_t parts, FloatFormat single, FloatFormat twice,
                            FloatFormat wide) {
    node.kind = Kind::floating;
    node.format = node.size <= 4 * parts ? single : node.size == 8 * parts ? twice : wide;
  };
  const auto known = static_cast<BaseEncoding>(encoding.number);
  switch (known) {
    using enum FloatFormat;
    case BaseEncoding::float_:
      floating(1, single, double_, long_double);
      break;
    case BaseEncoding::complex_float:
      floating(2, complex, double_complex, long_double_complex);
      break;
    case BaseEncoding::imaginary_float:
      floating(1, imaginary, double_imaginary, long_double_imaginary);
      break;
    case BaseEncoding::decimal_float:
      node.kind = Kind::floating;
      break;
    default:
      if (known > BaseEncoding::unsigned_char && known != BaseEncoding::utf)
        node.kind = Kind::unknown;
      node.is_signed = is_signed(encoding);
      node.is_bool = known == BaseEncoding::boolean;
      node.is_char = known == BaseEncoding::signed_char || known == BaseEncoding::unsigned_char;
  }
  if (node.size > std::numeric_limits<std::uint16_t>::max() / 8) node.kind = Kind::unknown;
  if (node.kind != Kind::unknown) node.bit_size = static_cast<std::uint16_t>(8 * node.size);
}

// Before DWARF 4 a member's offset is an expression that adds a constant. Any other is computed at
// run time, and gives a number that is too large.
std::uint64_t evaluate_offset(const dwarf::Unit& unit, Value location) {
  Cursor expression(unit.region(), location.bytes());
  const dwarf::Operation first = read_operation(expression, operand_sizes(unit.encoding()));
  return first.op == dwarf::Op::plus_uconst && expression.at_end() ? first.first
                                                                   : ~std::uint64_t{0};
}

// gcc repeats a type's alignment on its typedefs, but only in the units where that type is
// complete. Even there it may write just a declaration.
bool inherits_alignment(Entry entry, std::uint64_t alignment) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const Value type = entry.value(At::type);
    const bool repeats = is_alias(kind_of(entry.tag())) || entry.tag() == Tag::array_type;
    const std::optional<Entry> target =
        type && repeats ? entry.unit().reference(type) : std::nullopt;
    if (!target) return false;
    entry = *target;
    if (entry.abbreviation().is_declaration) return true;
    if (const Value stated = entry.value(At::alignment)) return stated.number == alignment;
  }
  return false;
}

// Of the integer behind an enum.
Value underlying_encoding(Entry entry) {
  for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
    const auto [type, encoding] = entry.values<At::type, At::encoding>();
    const std::optional<Entry> target =
        type && !encoding ? entry.unit().reference(type) : std::nullopt;
    if (!target) return encoding;
    entry = *target;
  }
  return {};
}

}  // namespace

void DwarfDecoder::add_declaration_tags(Entry entry, Value chain, std::uint64_t component,
                                        Node& node) {
  for_each_annotation(entry, chain, "btf_decl_tag", [&](std::string_view text) {
    parts_.push_back({.name = names_->of(text), .value = component, .role = Role::annotation});
    ++node.annotation_count;
  });
}

void DwarfDecoder::put_annotations_last(std::size_t first, const Node& node) {
  if (node.annotation_count == 0) return;
  std::ranges::stable_partition(std::span(parts_).subspan(first),
                                [](const Member& part) { return part.role != Role::annotation; });
}

Node DwarfDecoder::read_type(const Entry& entry) {
  const dwarf::Unit& unit = entry.unit();
  const auto [name, type, size, encoding, alignment, chain] = pick_type_(entry);
  Node node{.name = names_->of(unit, name),
            .size = size.data == nullptr ? size.number : 0,
            .kind = kind_of(entry.tag()),
            .alignment = StatedAlignment(alignment.number)};
  if (alignment && inherits_alignment(entry, alignment.number)) node.alignment = {};
  const std::uint64_t pointer_size = unit.encoding().address_size;

  switch (node.kind) {
    case Kind::integer:
      set_base_encoding(encoding, node);
      break;
    case Kind::pointer:
    case Kind::reference:
    case Kind::rvalue_reference:
      if (node.size == pointer_size) node.size = 0;
      node.target = refer(unit, type, Use::mentions);
      if (!chain && !entry.has_children()) break;
      for_each_annotation(entry, chain, "btf_type_tag", [&](std::string_view text) {
        node.target =
            add({.name = names_->of(text), .target = node.target, .kind = Kind::type_tag});
      });
      break;
    case Kind::member_pointer: {
      node.target = refer(unit, type, Use::mentions);
      node.second = refer(unit, entry.value(At::containing_type), Use::mentions);
      // To a function, it also holds an adjustment of `this`.
      const std::optional<Entry> target = type ? unit.reference(type) : std::nullopt;
      if (target && target->tag() == Tag::subroutine_type) node.size = 2 * pointer_size;
      break;
    }
    case Kind::array:
      node.target = refer(unit, type, Use::repeats);
      read_dimensions(entry, node);
      break;
    case Kind::function:
      if (node.size == pointer_size) {  // a function value of Go, which points to its closure
        node = {.kind = Kind::pointer};
        break;
      }
      node = {.target = refer(unit, type, Use::mentions), .kind = Kind::function};
      read_parameters(entry, false, node);
      break;
    case Kind::struct_:
    case Kind::union_:
      node.is_class = entry.tag() == Tag::class_type;
      read_members(entry, chain, node);
      break;
    case Kind::enum_:
      if (type) node.target = refer(unit, type, Use::mentions);
      read_enumerators(entry, encoding ? encoding : underlying_encoding(entry), node);
      break;
    case Kind::unknown:
      if (node.name.view() == "decltype(nullptr)") {
        node.kind = Kind::pointer;
        node.target = refer(unit, {}, Use::mentions);
      }
      break;
    default:
      node.size = 0;
      node.target = refer(unit, type, Use::repeats);
      if (chain || entry.has_children()) add_declaration_tags(entry, chain, -1, node);
  }
  return node;
}

// A copy of an inline function, or a clone, may list only some parameters, so they are read from
// its origin. A method's definition has their names, and its declaration the result.
Node DwarfDecoder::read_prototype(Entry function) {
  for (unsigned step = 0; step < limits::reference_chain; ++step) {
    const Value origin = function.value(At::abstract_origin);
    if (!origin) break;
    const std::optional<Entry> next = function.unit().reference(origin);
    if (!next) return {};
    function = *next;
  }
  const dwarf::Inherited result =
      dwarf::inherited(function, At::type).value_or(dwarf::Inherited{function, {}});
  Node node{.target = refer(result.owner.unit(), result.value, Use::mentions),
            .kind = Kind::function};
  read_parameters(function, true, node);
  return node;
}

void DwarfDecoder::read_parameters(const Entry& entry, bool with_names, Node& node) {
  const std::size_t first = parts_.size();
  bool is_annotated = false;
  for (dwarf::Walker walker(entry); walker.next();) {
    const Entry child = walker.entry();
    if (child.tag() == Tag::GNU_formal_parameter_pack) continue;  // its children are parameters
    if (child.tag() == Tag::unspecified_parameters) node.is_variadic = true;
    if (child.tag() == Tag::formal_parameter) {
      const auto [name, type, chain] = pick_parameter_(child);
      const TypeId id = type ? refer(child.unit(), type, Use::mentions) : no_type;
      Member& parameter = parts_.emplace_back();
      parameter.type = id;
      parameter.role = Role::parameter;
      if (with_names) parameter.name = names_->of(child.unit(), name);
      if (with_names && (chain || child.has_children())) [[unlikely]]
        add_declaration_tags(child, chain, parts_.size() - first - node.annotation_count - 1, node);
    }
    is_annotated |= child.tag() == Tag::LLVM_annotation;
    walker.skip_children();
  }
  if (!with_names) return;
  if (const Value chain = entry.value(At::GNU_annotation); chain || is_annotated)
    add_declaration_tags(entry, chain, -1, node);
  put_annotations_last(first, node);
}

void DwarfDecoder::read_members(const Entry& record, const Value& chain, Node& node) {
  const std::size_t first = parts_.size();
  bool is_annotated = false;
  for (dwarf::Walker walker(record); walker.next(); walker.skip_children()) {
    const Tag tag = walker.abbreviation().tag;
    if (tag == Tag::member || tag == Tag::inheritance) {
      Value own_chain;
      if (!read_member(walker.entry(), tag == Tag::member ? Role::field : Role::base, &own_chain)) {
        node.is_partial = true;
      }
      if (own_chain || walker.abbreviation().has_children) [[unlikely]] {
        const std::size_t index = parts_.size() - first - node.annotation_count - 1;
        add_declaration_tags(walker.entry(), own_chain, index, node);
      }
    } else if (tag == Tag::variant_part) {
      read_variants(walker.entry(), node);
    }
    is_annotated |= tag == Tag::LLVM_annotation;
  }
  if (chain || is_annotated) add_declaration_tags(record, chain, -1, node);
  put_annotations_last(first, node);
}

// False if the graph cannot hold it. Static members are passed over.
inline bool DwarfDecoder::read_member(const Entry& entry, Role role, Value* chain) {
  if (entry.abbreviation().is_declaration) return true;
  const dwarf::Unit& unit = entry.unit();
  const auto [name, type, location, bit_offset, from_top, bits, storage, alignment, virtuality,
              annotation] = pick_member_(entry);
  std::uint64_t offset = bit_offset.number;
  if (virtuality.number != 0) [[unlikely]] {
    role = Role::virtual_base;
  } else {
    const std::uint64_t bytes =
        location.data == nullptr ? location.number : evaluate_offset(unit, location);
    if (bytes >> 61 != 0 || bits.number > std::numeric_limits<std::uint16_t>::max()) return false;
    offset += 8 * bytes;
  }
  if (from_top) [[unlikely]] {
    // The old style counts from the top bit of a storage unit, and goes negative in packed structs.
    const bool is_big = unit.region().order() == std::endian::big;
    offset += is_big ? from_top.number : (8 * storage.number) - from_top.number - bits.number;
  }
  const TypeId id = type ? refer(unit, type, Use::holds) : no_type;
  Member& member = parts_.emplace_back();
  member.value = offset;
  member.type = id;
  member.bit_size = static_cast<std::uint16_t>(bits.number);
  member.role = role;
  member.alignment = StatedAlignment(alignment.number);
  member.name = names_->of(unit, name);
  if (chain != nullptr) *chain = annotation;
  return true;
}

// Rust gives each variant as one member that spans the whole enum.
void DwarfDecoder::read_variants(const Entry& part, Node& node) {
  for_each_child(part, [&](const Entry& child) {
    if (child.tag() == Tag::member && !read_member(child, Role::discriminant))
      node.is_partial = true;
    if (child.tag() != Tag::variant) return;
    const auto [single, list] = child.values<At::discr_value, At::discr_list>();
    const std::optional discriminant = narrowed(single, child.unit().region().order(), false);
    for_each_child(child, [&](const Entry& member) {
      const std::size_t index = parts_.size();
      if (member.tag() != Tag::member) return;
      if (list || !discriminant || !read_member(member, Role::field) || parts_.size() == index ||
          parts_.back().value != 0) {
        parts_.resize(index);
        node.is_partial = true;
        return;
      }
      parts_.back().role = single ? Role::variant : Role::default_variant;
      parts_.back().value = *discriminant;
    });
  });
}

// gcc states the enum's encoding, and gives a sign only to negative values. clang gives one to all
// the values of a signed enum, and rustc may give it to none.
void DwarfDecoder::read_enumerators(const Entry& entry, const Value& encoding, Node& node) {
  node.is_class = entry.value(At::enum_class).number != 0;
  node.is_signed = is_signed(encoding);
  const dwarf::Unit& unit = entry.unit();
  for (dwarf::Walker walker(entry); walker.next(); walker.skip_children()) {
    if (walker.abbreviation().tag != Tag::enumerator) continue;
    const auto [name, value] = pick_enumerator_(walker.entry());
    if (!encoding && value.form == Form::sdata) node.is_signed = true;
    if (const std::optional number = narrowed(value, unit.region().order(), node.is_signed)) {
      Member& enumerator = parts_.emplace_back();
      const std::uint64_t unused = node.is_signed && node.size - 1 < 8 ? 64 - (8 * node.size) : 0;
      enumerator.value =
          static_cast<std::uint64_t>(static_cast<std::int64_t>(*number << unused) >> unused);
      enumerator.role = Role::enumerator;
      enumerator.name = names_->of(unit, name);
    } else {
      node.is_partial = true;
    }
  }
}

void DwarfDecoder::read_dimensions(const Entry& entry, Node& node) {
  const dwarf::Unit& unit = entry.unit();
  const bool is_fortran = dwarf::is_fortran(unit.language().value_or(Language::none));
  absl::InlinedVector<std::optional<std::uint64_t>, 4> counts;
  for_each_child(entry, [&](const Entry& child) {
    if (child.tag() != Tag::subrange_type) return;
    const auto [count, lower, upper] = child.values<At::count, At::lower_bound, At::upper_bound>();
    std::optional<std::uint64_t>& known = counts.emplace_back();
    if (is_constant(count)) {
      known = count.number;
    } else if (is_constant(upper) && (!lower || is_constant(lower))) {
      // The upper bound of an empty array is -1, in the width of an address.
      known = upper.number + 1 - (lower ? lower.number : is_fortran ? 1 : 0);
      if (unit.encoding().address_size == 4) *known &= 0xffff'ffff;
    }
    if (known == ~std::uint64_t{0}) known.reset();
  });
  if (counts.empty()) counts.emplace_back();
  if (counts.size() > limits::type_depth) entry.fail(ErrorCode::limit, "too many dimensions");
  if (is_fortran) std::ranges::reverse(counts);

  for (const std::optional<std::uint64_t> count :
       counts | std::views::drop(1) | std::views::reverse) {
    node.target = add({.size = count.value_or(0),
                       .target = node.target,
                       .kind = Kind::array,
                       .is_unbounded = !count});
  }
  node.name = {};
  node.size = counts.front().value_or(0);
  node.is_unbounded = !counts.front();
  node.is_vector = entry.value(At::GNU_vector).number != 0;
  if (node.is_vector && node.size == 3) node.size = 4;  // padded
}

}  // namespace dverg::types
