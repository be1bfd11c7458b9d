#include "probe/object_fetch.h"

#include <algorithm>
#include <bit>

#include "base/format.h"
#include "types/measure.h"
#include "types/spelling.h"

namespace dverg::probe {
namespace {

using types::Kind;
using variables::Object;
using variables::Term;
using Asked = ArgumentType::Kind;

// A copy, as the graph grows.
types::Node resolved(const types::Graph& graph, TypeId id) {
  return graph[types::resolve(graph, id)];
}

bool is_number(const types::Node& node) {
  return node.kind == Kind::integer || node.kind == Kind::enum_ || node.kind == Kind::pointer;
}

// Several elements, at the array or where the pointer points.
Fetch fetch_elements(const FetchWriter& writer, variables::Objects& objects, const Object& object,
                     ArgumentType type) {
  const types::Graph& graph = objects.graph();
  const types::Node node = resolved(graph, object.type);
  if (type.kind == Asked::number && type.bit_count == 0) {
    const std::uint64_t size = types::size_of(graph, node.target).value_or(0);
    if (!std::has_single_bit(size) || size > 8)
      throw Refusal("has no elements of 1, 2, 4 or 8 bytes; state their size, as in ':x8[16]'");
    type.name += std::to_string(8 * size);
  }
  if (node.kind == Kind::pointer)
    return {writer.memory(objects.address(objects.target(object))), type.text()};

  Fetch fetch{writer.memory(objects.address(object)), type.text()};
  const std::size_t bytes =
      type.kind == Asked::string ? std::size_t{8} * type.count : fetch.field_bytes();
  const std::uint64_t size = types::size_by_itself(graph, object.type).value_or(0);
  if (size != 0 && bytes > size)
    throw Refusal(format("has {} bytes, and ':{}' would read {}", size, fetch.type, bytes));
  return fetch;
}

ArgumentType type_for_array(const types::Graph& graph, const types::Node& array,
                            const ArgumentType& asked) {
  const types::Node element = resolved(graph, array.target);
  if (asked.kind == Asked::from_source && variables::is_text(element))
    return {Asked::string, "string"};
  if (!is_number(element)) throw Refusal("is an array of more than numbers; name an element");
  if (array.is_unbounded || array.size == 0 || array.size > kernel_limits::array_length) {
    throw Refusal(
        format("is an array without a length of 1 to {}; name an element, or give a "
               "length, as in ':x[8]'",
               kernel_limits::array_length));
  }
  ArgumentType type = asked;
  if (asked.kind == Asked::from_source) type = {Asked::number, element.is_signed ? "s" : "x"};
  type.count = static_cast<unsigned>(array.size);
  return type;
}

}  // namespace

Fetch fetch_number(const FetchWriter& writer, const Term& value, unsigned bit_count, bool is_signed,
                   const ArgumentType& type) {
  if (type.kind == Asked::string || type.count != 0) {
    if (bit_count != 64) throw Refusal("is too narrow to be an address");
    if (type.kind == Asked::number && type.bit_count == 0)
      throw Refusal("has no elements of a known size; state it, as in ':x8[16]'");
    return {writer.memory(value), type.text()};
  }
  if (type.kind == Asked::from_source)
    return writer.number(value, bit_count, is_signed ? Notation::signed_ : Notation::hex);
  if (type.kind == Asked::number) {
    // Past its own bits lies another object, or junk.
    return writer.number(value,
                         type.bit_count == 0 ? bit_count : std::min(bit_count, type.bit_count),
                         static_cast<Notation>(type.name.front()));
  }
  if (type.first_bit + type.bit_count > bit_count)
    throw Refusal(format("has {} bits, too few for ':{}'", bit_count, type.name));
  Fetch fetch = writer.number(value.bits(type.first_bit, type.bit_count, false), type.bit_count,
                              Notation::unsigned_);
  if (type.kind == Asked::bit_field) return fetch;
  if (fetch.type != format("u{}", type.bit_count))
    throw Refusal(format("is a part of a word, which cannot be read as ':{}'", type.name));
  return {fetch.source, type.name};
}

Fetch fetch_object(const FetchWriter& writer, variables::Objects& objects, const Object& object,
                   const ArgumentType& type) {
  const types::Graph& graph = objects.graph();
  const types::Node node = resolved(graph, object.type);
  const auto spelled = [&] { return types::spell(graph, object.type); };
  if (object.storage.size() == 1 && object.storage[0].kind == variables::Piece::Kind::unavailable)
    throw Refusal(format("is {}", object.storage[0].term.reason()));

  if (type.count != 0) return fetch_elements(writer, objects, object, type);
  if (type.kind == Asked::string) {
    const Kind element = resolved(graph, node.target).kind;
    if (node.kind != Kind::pointer && (node.kind != Kind::array || element != Kind::integer))
      throw Refusal(format("is of type {}, which is no string", spelled()));
    return fetch_elements(writer, objects, object, type);
  }
  if (node.kind == Kind::array && type.kind != Asked::bit_field)
    return fetch_elements(writer, objects, object, type_for_array(graph, node, type));
  if (type.kind == Asked::from_source && node.kind == Kind::pointer &&
      variables::is_text(resolved(graph, node.target))) {
    return fetch_elements(writer, objects, object, {Asked::string, "string"});
  }

  const std::uint64_t size = types::size_of(graph, object.type).value_or(0);
  if (types::is_record(node.kind) && (type.kind == Asked::from_source || size > 8))
    throw Refusal(format("is a whole {}; name a member", spelled()));
  if (size == 0 || size > 8)
    throw Refusal(format("is of type {}, which has no size of 1 to 8 bytes", spelled()));
  const auto bit_count = static_cast<unsigned>(object.bit_size != 0 ? object.bit_size : 8 * size);
  Fetch fetch = fetch_number(writer, objects.value(object), bit_count, node.is_signed, type);
  if (type.kind == Asked::from_source && !is_number(node))
    throw Refusal(format("is a {}, which the kernel cannot print; ':x' gives its bits", spelled()));
  return fetch;
}

}  // namespace dverg::probe
