#include "trace/argument_values.h"

#include <algorithm>
#include <bit>

#include "base/format.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::trace {
namespace {

using probe::ArgumentType;
using probe::Refusal;
using variables::Object;
using Asked = ArgumentType::Kind;
using Shown = Value::Kind;

}  // namespace

Shown ArgumentWriter::add(const probe::SiteArgument& argument, const ArgumentType& type) {
  const std::string& name = argument.name.empty() ? argument.label : argument.name;
  std::string refusal = argument.refusal;
  try {
    if (const auto* object = std::get_if<Object>(&argument.subject))
      return add_object(name, *object, type);
    if (const auto* number = std::get_if<probe::MarkerArgument>(&argument.subject))
      return add_untyped(name, *number, type);
    if (const auto* raw = std::get_if<probe::Fetch>(&argument.subject))
      return add_raw(name, raw->source, type);
  } catch (const Refusal& error) {
    refusal = error.what();
  }
  writer_.add_fixed(name, Shown::unavailable, without_verb(refusal));
  return Shown::unavailable;
}

Shown ArgumentWriter::add_object(std::string_view name, const Object& object,
                                 const ArgumentType& type) {
  if (type.kind == Asked::from_source) return writer_.add(name, object);
  const types::Graph& graph = objects_->graph();
  const types::Node node = graph[types::resolve(graph, object.type)];
  const bool is_array = node.kind == TypeKind::array;
  const bool is_pointer = node.kind == TypeKind::pointer;
  const std::uint64_t size = types::size_by_itself(graph, object.type).value_or(0);
  const std::uint64_t element_size = types::size_of(graph, node.target).value_or(0);
  const bool has_words = std::has_single_bit(element_size) && element_size <= 8;
  const auto element_bits = static_cast<unsigned>(has_words ? 8 * element_size : 0);

  if (type.kind == Asked::string && type.count == 0 && !is_pointer) {
    if (types::is_record(node.kind) || node.kind == TypeKind::forward)
      return writer_.add(name, object);
    if (!is_array || element_size != 1)
      throw Refusal(format("of type {}, which is no string", types::spell(graph, object.type)));
    writer_.add_characters(name, object);
    return Shown::string;
  }
  if (is_pointer && (type.kind == Asked::string || type.count != 0))
    return add_memory(name, objects_->value(object), element_bits, type);
  if (type.count != 0) {
    const unsigned asked_bits = type.bit_count != 0 ? type.bit_count : element_bits;
    const std::uint64_t bytes = type.count * (type.kind == Asked::string ? 8 : asked_bits / 8);
    if (size != 0 && bytes > size)
      throw Refusal(format("of {} bytes, and ':{}' would read {}", size, type.text(), bytes));
    return add_memory(name, objects_->address(object), element_bits, type);
  }
  if (is_array && type.kind != Asked::bit_field && !node.is_unbounded && has_words &&
      (type.kind == Asked::number || type.bit_count <= element_bits)) {
    writer_.add_array(name, node.size, [&](std::uint64_t index) {
      add_number({}, objects_->value(objects_->element(object, static_cast<std::int64_t>(index))),
                 element_bits, type);
    });
    return Shown::array;
  }
  if (size == 0 || size > 8) {
    throw Refusal(
        format("of type {}, which has no size of 1 to 8 bytes", types::spell(graph, object.type)));
  }
  return add_number(name, objects_->value(object),
                    static_cast<unsigned>(object.bit_size != 0 ? object.bit_size : 8 * size), type);
}

Shown ArgumentWriter::add_untyped(std::string_view name, const probe::MarkerArgument& number,
                                  const ArgumentType& type) {
  if (type.kind == Asked::string || type.count != 0) {
    if (number.bit_count != 64) throw Refusal("too narrow to be an address");
    return add_memory(name, number.value, 0, type);
  }
  if (type.kind != Asked::from_source)
    return add_number(name, number.value, number.bit_count, type);
  if (number.is_float && number.bit_count < 32) throw Refusal("a float that cannot be shown");
  const Shown kind = number.is_float ? Shown::floating : Shown::integer;
  writer_.add_number(name, number.value.bits(0, number.bit_count, number.is_signed), kind,
                     number.is_signed, number.is_float ? number.bit_count / 8 : 0);
  return kind;
}

// `raw_fetch` has checked it.
Shown ArgumentWriter::add_raw(std::string_view name, std::string_view source, ArgumentType type) {
  if (source.starts_with("\\\"")) {
    writer_.add_fixed(name, Shown::string, source.substr(2, source.size() - 3));
    return Shown::string;
  }
  if (type.kind == Asked::from_source)
    type = {source == "$comm" ? Asked::string : Asked::number, "x"};
  if (type.kind == Asked::string || type.count != 0)
    return add_memory(name, recorder_->raw_address(source), 64, type);
  if (source.find_first_of("+-@") != 0)
    return add_number(name, recorder_->raw_number(source), 64, type);
  const unsigned bits = type.bit_count == 0 ? 64 : type.first_bit + type.bit_count;
  return add_number(name, Term::load(recorder_->raw_address(source), (bits + 7) / 8), bits, type);
}

Shown ArgumentWriter::add_number(std::string_view name, const Term& value, unsigned bit_count,
                                 const ArgumentType& type) {
  if (type.kind != Asked::number && type.first_bit + type.bit_count > bit_count)
    throw Refusal(format("of {} bits, too few for ':{}'", bit_count, type.name));
  // Past its own bits lies another object, or junk.
  const unsigned count = type.bit_count == 0 ? bit_count : std::min(bit_count, type.bit_count);
  const bool is_signed = type.kind == Asked::number && type.name.starts_with('s');
  Shown kind = type.name.starts_with('x') ? Shown::hex : Shown::integer;
  if (type.kind == Asked::word) kind = type.name == "char" ? Shown::character : Shown::hex;
  writer_.add_number(name, value.bits(type.first_bit, count, is_signed), kind, is_signed);
  return kind;
}

// A string, or `type.count` elements.
Shown ArgumentWriter::add_memory(std::string_view name, const Term& address, unsigned element_bits,
                                 const ArgumentType& type) {
  if (type.count == 0) {
    writer_.add_string(name, address);
    return Shown::string;
  }
  const unsigned bits = type.kind == Asked::string ? 64
                        : type.bit_count != 0      ? type.bit_count
                                                   : element_bits;
  if (bits == 0) throw Refusal("of elements without a known size; state it, as in ':x8[16]'");
  writer_.add_array(name, type.count, [&](std::uint64_t index) {
    const Term element = Term::load(address.plus(index * bits / 8), bits / 8);
    if (type.kind == Asked::string) {
      writer_.add_string({}, element);
    } else {
      add_number({}, element, bits, type);
    }
  });
  return Shown::array;
}

}  // namespace dverg::trace
