// Asking a dictionary.
#include "capi/dictionary.h"
#include "capi/result.h"

using namespace dverg;
using namespace dverg::capi;

namespace {

static_assert(is_twin(DVERG_SYMBOL_FUNCTION, SymbolKind::function));

template <typename T>
T found(std::optional<T> value, const char* what, const char* name = "") {
  if (!value) throw Error(ErrorCode::not_found, std::string("there is no ") + what + name);
  return *value;
}

}  // namespace

dverg_error* dverg_dictionary_describe(const dverg_dictionary* dictionary,
                                       dverg_dictionary_info** info, size_t info_size) {
  return answer(dictionary, info, [&](const Dictionary& types) {
    return hand_over([&](Result& result) {
      return result.one<dverg_dictionary_info>(
          {result.text(types.unit_name()), result.text(types.parent_name()), types.model().machine,
           types.model().pointer_size, types.is_child()},
          info_size);
    });
  });
}

dverg_error* dverg_dictionary_find(const dverg_dictionary* dictionary, const char* name,
                                   dverg_type_id* id) {
  return answer(dictionary, id, [&](const Dictionary& types) {
    return found(types.find(text(name, "name")), "type ", name);
  });
}

dverg_error* dverg_dictionary_find_pointer(const dverg_dictionary* dictionary, dverg_type_id target,
                                           dverg_type_id* id) {
  return answer(dictionary, id, [&](const Dictionary& types) {
    return found(types.pointer_to(target), "pointer to that type");
  });
}

dverg_error* dverg_dictionary_find_variable(const dverg_dictionary* dictionary, const char* name,
                                            dverg_type_id* type) {
  return answer(dictionary, type, [&](const Dictionary& types) {
    return found(types.find_variable(text(name, "name")), "variable ", name);
  });
}

dverg_error* dverg_dictionary_find_symbol(const dverg_dictionary* dictionary, const char* name,
                                          dverg_type_id* type) {
  return answer(dictionary, type, [&](const Dictionary& types) {
    return found(types.find_symbol(text(name, "name")), "symbol ", name);
  });
}

dverg_error* dverg_dictionary_types(const dverg_dictionary* dictionary, dverg_type_id** ids,
                                    size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(ids, sizeof(dverg_type_id), count);
    listed.set(dictionary_of(dictionary).types());
  });
}

dverg_error* dverg_dictionary_get(const dverg_dictionary* dictionary, dverg_type_id id,
                                  dverg_type* type, size_t type_size) {
  return guarded([&] {
    const Dictionary& types = dictionary_of(dictionary);
    Slots(&required(type, "type"), type_size)
        .put(0, {borrow(types.name(id)), or_none(types.size(id)), or_none(types.alignment(id)),
                 types.target(id).value_or(no_type), types.resolve(id),
                 static_cast<std::uint8_t>(types.kind(id)),
                 static_cast<std::uint8_t>(types.forwarded_kind(id)),
                 static_cast<std::uint8_t>(types.visibility(id)),
                 static_cast<std::uint8_t>(types.float_format(id).value_or(FloatFormat::none))});
  });
}

dverg_error* dverg_dictionary_spell(const dverg_dictionary* dictionary, dverg_type_id id,
                                    char** spelling) {
  return answer(dictionary, spelling, [&](const Dictionary& types) {
    return hand_over([&](Result& result) { return result.characters(types.spell(id)); });
  });
}

dverg_error* dverg_dictionary_integer(const dverg_dictionary* dictionary, dverg_type_id id,
                                      dverg_integer* integer, size_t integer_size) {
  return guarded([&] {
    const IntegerEncoding bits =
        found(dictionary_of(dictionary).integer_encoding(id), "integer in that type");
    const std::uint32_t flags = (bits.is_signed ? DVERG_INTEGER_SIGNED : 0) |
                                (bits.is_char ? DVERG_INTEGER_CHAR : 0) |
                                (bits.is_bool ? DVERG_INTEGER_BOOL : 0);
    Slots(&required(integer, "integer"), integer_size)
        .put(0, {bits.size, flags, bits.bit_size, bits.bit_offset});
  });
}

dverg_error* dverg_dictionary_array(const dverg_dictionary* dictionary, dverg_type_id id,
                                    dverg_array* array, size_t array_size) {
  return guarded([&] {
    const ArrayInfo info = dictionary_of(dictionary).array(id);
    Slots(&required(array, "array"), array_size).put(0, {info.count, info.element, info.index});
  });
}

dverg_error* dverg_dictionary_function(const dverg_dictionary* dictionary, dverg_type_id id,
                                       dverg_function** function, size_t function_size) {
  return answer(dictionary, function, [&](const Dictionary& types) {
    const FunctionInfo info = types.function(id);
    return hand_over([&](Result& result) {
      return result.one<dverg_function>({result.array<TypeId>(info.parameters),
                                         info.parameters.size(), info.result, info.is_variadic},
                                        function_size);
    });
  });
}

dverg_error* dverg_dictionary_members(const dverg_dictionary* dictionary, dverg_type_id record,
                                      dverg_member** members, size_t member_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(members, member_size, count);
    listed.set(
        dictionary_of(dictionary).members(record), [](Result& result, const MemberInfo& each) {
          return dverg_member{result.text(each.name), each.bit_offset, each.bit_size, each.type};
        });
  });
}

dverg_error* dverg_dictionary_find_member(const dverg_dictionary* dictionary, dverg_type_id record,
                                          const char* name, dverg_member* member,
                                          size_t member_size) {
  return guarded([&] {
    const MemberInfo info =
        found(dictionary_of(dictionary).find_member(record, text(name, "name")), "member ", name);
    Slots(&required(member, "member"), member_size)
        .put(0, {borrow(info.name), info.bit_offset, info.bit_size, info.type});
  });
}

dverg_error* dverg_dictionary_enumerators(const dverg_dictionary* dictionary,
                                          dverg_type_id enumeration, dverg_enumerator** enumerators,
                                          size_t enumerator_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(enumerators, enumerator_size, count);
    listed.set(dictionary_of(dictionary).enumerators(enumeration),
               [](Result& result, const EnumeratorInfo& each) {
                 return dverg_enumerator{result.text(each.name), each.value};
               });
  });
}

dverg_error* dverg_dictionary_find_enumerator(const dverg_dictionary* dictionary,
                                              dverg_type_id enumeration, const char* name,
                                              int64_t* value) {
  return answer(dictionary, value, [&](const Dictionary& types) {
    return found(types.find_enumerator(enumeration, text(name, "name")), "enumerator ", name);
  });
}

dverg_error* dverg_dictionary_symbols(const dverg_dictionary* dictionary,
                                      dverg_typed_symbol** symbols, size_t symbol_size,
                                      size_t* count) {
  return guarded([&] {
    const ArrayOutput listed(symbols, symbol_size, count);
    listed.set(dictionary_of(dictionary).symbols(), [](Result& result, const TypedSymbol& each) {
      return dverg_typed_symbol{result.text(each.name), each.type,
                                static_cast<std::uint32_t>(each.kind)};
    });
  });
}
