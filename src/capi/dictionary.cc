// Adding to a dictionary, and going back.
#include "capi/dictionary.h"

#include <array>

using namespace dverg;
using namespace dverg::capi;

namespace {

static_assert(is_twin(DVERG_TYPE_HIDDEN, Visibility::hidden));
static_assert(is_twin(DVERG_FLOAT_LONG_DOUBLE_IMAGINARY, FloatFormat::long_double_imaginary));

Visibility to_visibility(std::uint32_t number) {
  return choice(number, Visibility::hidden, "visibility");
}

IntegerEncoding to_encoding(const dverg_integer* integer, std::size_t size) {
  const dverg_integer given = read_struct(&required(integer, "integer"), size);
  check_flags(given.flags, DVERG_INTEGER_BOOL);
  return {given.size,
          (given.flags & DVERG_INTEGER_SIGNED) != 0,
          (given.flags & DVERG_INTEGER_CHAR) != 0,
          (given.flags & DVERG_INTEGER_BOOL) != 0,
          given.bit_size,
          given.bit_offset};
}

ArrayInfo to_array(const dverg_array* array, std::size_t size) {
  const dverg_array given = read_struct(&required(array, "array"), size);
  return {given.element, given.count, given.index};
}

}  // namespace

dverg_error* dverg_dictionary_set_unit_name(dverg_dictionary* dictionary, const char* name) {
  return guarded([&] { dictionary_of(dictionary).set_unit_name(text_or_empty(name)); });
}

dverg_error* dverg_dictionary_set_parent_name(dverg_dictionary* child, const char* name) {
  return guarded([&] { dictionary_of(child).set_parent_name(text_or_empty(name)); });
}

dverg_error* dverg_dictionary_add_void(dverg_dictionary* dictionary, dverg_type_id* id) {
  return answer(dictionary, id, [](Dictionary& types) { return types.add_void(); });
}

dverg_error* dverg_dictionary_add_unknown(dverg_dictionary* dictionary, const char* name,
                                          uint32_t visibility, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_unknown(text_or_empty(name), to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_forward(dverg_dictionary* dictionary, uint32_t kind,
                                          const char* name, uint32_t visibility,
                                          dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_forward(choice(kind, TypeKind::type_tag, "kind"), text_or_empty(name),
                             to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_integer(dverg_dictionary* dictionary, const char* name,
                                          const dverg_integer* integer, size_t integer_size,
                                          uint32_t visibility, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_integer(text_or_empty(name), to_encoding(integer, integer_size),
                             to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_float(dverg_dictionary* dictionary, const char* name,
                                        uint32_t size, uint32_t format, uint32_t visibility,
                                        dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_float(text_or_empty(name), size,
                           choice(format, FloatFormat::long_double_imaginary, "format"),
                           to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_typedef(dverg_dictionary* dictionary, const char* name,
                                          dverg_type_id target, uint32_t visibility,
                                          dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_typedef(text_or_empty(name), target, to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_pointer(dverg_dictionary* dictionary, dverg_type_id target,
                                          dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) { return types.add_pointer(target); });
}

dverg_error* dverg_dictionary_add_const(dverg_dictionary* dictionary, dverg_type_id target,
                                        dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) { return types.add_const(target); });
}

dverg_error* dverg_dictionary_add_volatile(dverg_dictionary* dictionary, dverg_type_id target,
                                           dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) { return types.add_volatile(target); });
}

dverg_error* dverg_dictionary_add_restrict(dverg_dictionary* dictionary, dverg_type_id target,
                                           dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) { return types.add_restrict(target); });
}

dverg_error* dverg_dictionary_add_slice(dverg_dictionary* dictionary, dverg_type_id base,
                                        uint32_t bit_size, uint32_t bit_offset, dverg_type_id* id) {
  return answer(dictionary, id,
                [&](Dictionary& types) { return types.add_slice(base, bit_size, bit_offset); });
}

dverg_error* dverg_dictionary_add_array(dverg_dictionary* dictionary, const dverg_array* array,
                                        size_t array_size, dverg_type_id* id) {
  return answer(dictionary, id,
                [&](Dictionary& types) { return types.add_array(to_array(array, array_size)); });
}

dverg_error* dverg_dictionary_set_array(dverg_dictionary* dictionary, dverg_type_id id,
                                        const dverg_array* array, size_t array_size) {
  return guarded([&] { dictionary_of(dictionary).set_array(id, to_array(array, array_size)); });
}

dverg_error* dverg_dictionary_add_function(dverg_dictionary* dictionary, dverg_type_id result,
                                           const dverg_type_id* parameters, size_t parameter_count,
                                           bool is_variadic, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    const std::span given = items(parameters, parameter_count, "parameters");
    return types.add_function({result, {given.begin(), given.end()}, is_variadic});
  });
}

dverg_error* dverg_dictionary_add_struct(dverg_dictionary* dictionary, const char* name,
                                         uint64_t size, uint32_t visibility, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_struct(text_or_empty(name), unless_none(size), to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_union(dverg_dictionary* dictionary, const char* name,
                                        uint64_t size, uint32_t visibility, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_union(text_or_empty(name), unless_none(size), to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_enum(dverg_dictionary* dictionary, const char* name,
                                       uint32_t size, uint32_t visibility, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.add_enum(text_or_empty(name), size, to_visibility(visibility));
  });
}

dverg_error* dverg_dictionary_add_member(dverg_dictionary* dictionary, dverg_type_id record,
                                         const char* name, dverg_type_id type,
                                         uint64_t bit_offset) {
  return guarded([&] {
    dictionary_of(dictionary)
        .add_member(record, text_or_empty(name), type, unless_none(bit_offset));
  });
}

dverg_error* dverg_dictionary_add_bit_field(dverg_dictionary* dictionary, dverg_type_id record,
                                            const char* name, dverg_type_id type, uint32_t bit_size,
                                            uint64_t bit_offset) {
  return guarded([&] {
    dictionary_of(dictionary)
        .add_bit_field(record, text_or_empty(name), type, bit_size, unless_none(bit_offset));
  });
}

dverg_error* dverg_dictionary_add_enumerator(dverg_dictionary* dictionary,
                                             dverg_type_id enumeration, const char* name,
                                             int64_t value) {
  return guarded(
      [&] { dictionary_of(dictionary).add_enumerator(enumeration, text_or_empty(name), value); });
}

dverg_error* dverg_dictionary_add_symbol(dverg_dictionary* dictionary, uint32_t kind,
                                         const char* name, dverg_type_id type) {
  return guarded([&] {
    constexpr std::array adders{&Dictionary::add_variable, &Dictionary::add_data_symbol,
                                &Dictionary::add_function_symbol};
    const auto add = adders[choice(kind, DVERG_SYMBOL_FUNCTION, "kind")];
    (dictionary_of(dictionary).*add)(text_or_empty(name), type);
  });
}

dverg_error* dverg_dictionary_copy(dverg_dictionary* dictionary, const dverg_dictionary* source,
                                   dverg_type_id type, dverg_type_id* id) {
  return answer(dictionary, id, [&](Dictionary& types) {
    return types.copy(required(source, "source").types, type);
  });
}

dverg_error* dverg_dictionary_snapshot(dverg_dictionary* dictionary, dverg_snapshot* snapshot) {
  return answer(dictionary, snapshot, [](Dictionary& types) {
    const Snapshot taken = types.snapshot();
    return dverg_snapshot{{taken.serial, taken.depth}};
  });
}

dverg_error* dverg_dictionary_rollback(dverg_dictionary* dictionary,
                                       const dverg_snapshot* snapshot) {
  return guarded([&] {
    const auto [serial, depth] = required(snapshot, "snapshot").opaque;
    dictionary_of(dictionary).rollback({serial, depth});
  });
}

dverg_error* dverg_dictionary_commit(dverg_dictionary* dictionary) {
  return guarded([&] { dictionary_of(dictionary).commit(); });
}

dverg_error* dverg_dictionary_discard(dverg_dictionary* dictionary) {
  return guarded([&] { dictionary_of(dictionary).discard(); });
}
