// Reading types, their layouts, and dictionaries.
#include "dverg/types.h"

#include "bridge.h"
#include "dverg/dictionary.h"
#include "dverg/layout.h"
#include "dverg/type_conversion.h"

namespace dverg::python {
namespace {

// A dictionary shares state with its relatives, and copying involves two families, so all have one
// lock. Its holder never waits for the interpreter's.
std::mutex dictionaries;

class LongCall {
  WithoutGil released_;
  std::scoped_lock<std::mutex> lock_{dictionaries};
};

// Giving up the interpreter lock would cost far more than the call.
class ShortCall {
 public:
  ShortCall() {
    if (!lock_.owns_lock()) waited_.emplace();
  }

 private:
  std::unique_lock<std::mutex> lock_{dictionaries, std::try_to_lock};
  std::optional<LongCall> waited_;
};

}  // namespace

template <>
void destroy(Dictionary* object) {
  const ShortCall call;
  delete object;
}

template <>
inline constexpr std::string_view choices<TypeFormat> = "dwarf ctf btf";
template <>
inline constexpr std::string_view choices<Visibility> = "root hidden";
template <>
inline constexpr std::string_view choices<SymbolKind> = "variable data function";
template <>
inline constexpr std::string_view choices<FloatFormat> =
    "none single double complex double_complex long_double_complex long_double interval "
    "double_interval long_double_interval imaginary double_imaginary long_double_imaginary";

template <>
py::object to_record(const TypeSummary& value) {
  static RecordClass record("TypeSummary");
  return record(value.kind, known(value.name), value.spelling, value.size);
}

template <>
py::object to_record(const BitRange& value) {
  static RecordClass record("BitRange");
  return record(value.bit_offset, value.bit_size);
}

template <>
py::object to_record(const Enumerator& value) {
  static RecordClass record("Enumerator");
  return record(value.name, checked(PyLong_FromString(value.value.c_str(), nullptr, 10)));
}

template <>
py::object to_record(const Layout& value);

template <>
py::object to_record(const MemberLayout& value) {
  static RecordClass record("MemberLayout");
  return record(known(value.name), value.type, known(value.type_id), value.role, value.bit_offset,
                value.bit_size, known(value.stated_alignment), value.is_bit_field,
                value.is_overlaid, value.is_niche, known(value.discriminant), value.inner);
}

template <>
py::object to_record(const Layout& value) {
  static RecordClass record("Layout");
  return record(value.name, value.kind, known(value.typedef_of), known(value.file),
                known(value.line), value.size, value.alignment, value.alignment_basis,
                value.is_packed, value.is_partial, value.members, value.enumerators, value.holes,
                value.padding_bits, value.opaque);
}

template <>
py::object to_record(const Reordering& value) {
  static RecordClass record("Reordering");
  return record(value.smaller, known(value.obstacle));
}

template <>
py::object to_record(const Waste& value) {
  static RecordClass record("Waste");
  return record(value.name, known(value.file), known(value.line), value.type_id, value.size,
                value.holes, value.hole_bits, value.padding_bits, value.reordered_size);
}

template <>
py::object to_record(const ConvertedTypes& value) {
  static RecordClass record("ConvertedTypes");
  py::dict lowered;
  for (const auto& [what, count] : value.lowered) lowered[decode(what)] = count;
  return record(py::bytes(value.bytes), value.types, value.symbols, lowered);
}

template <>
py::object to_record(const IntegerEncoding& value) {
  static RecordClass record("IntegerEncoding");
  return record(value.size, value.is_signed, value.is_char, value.is_bool, value.bit_size,
                value.bit_offset);
}

template <>
py::object to_record(const ArrayInfo& value) {
  static RecordClass record("ArrayInfo");
  return record(value.element, value.count, value.index);
}

template <>
py::object to_record(const FunctionInfo& value) {
  static RecordClass record("FunctionInfo");
  return record(value.result, value.parameters, value.is_variadic);
}

template <>
py::object to_record(const MemberInfo& value) {
  static RecordClass record("Member");
  return record(known(value.name), value.type, value.bit_offset, known(value.bit_size));
}

template <>
py::object to_record(const EnumeratorInfo& value) {
  static RecordClass record("Enumerator");
  return record(value.name, value.value);
}

template <>
py::object to_record(const TypedSymbol& value) {
  static RecordClass record("TypedSymbol");
  return record(value.name, value.type, value.kind);
}

template <>
TypeOptions parse(py::handle object) {
  const Attributes given(object);
  TypeOptions options{.base = given.path("base")};
  given.read("format", options.format);
  given.read("only", options.only);
  given.read("symbols", options.symbols);
  return options;
}

template <>
DictionaryOpenOptions parse(py::handle object) {
  const Attributes given(object);
  DictionaryOpenOptions options;
  given.read("member", options.member);
  given.read("pointer_size", options.pointer_size);
  const py::object parent = object.attr("parent");
  if (!parent.is_none()) options.parent = &from_python<Dictionary>(parent);
  return options;
}

template <>
DictionaryWriteOptions parse(py::handle object) {
  const Attributes given(object);
  DictionaryWriteOptions options;
  const bool is_big = from_python<bool>(py::getattr(object, "big_endian"));
  options.order = is_big ? std::endian::big : std::endian::little;
  given.read("compress_from", options.compress_from);
  given.read("gzip", options.gzip);
  return options;
}

namespace {

using std::string_view;
using std::uint32_t;
using std::uint64_t;

// A `Layouts` is for one thread, and cheap, so each call makes its own.
void define_reading(py::module_& core) {
  define<WithoutGil>(
      core, "types_open", +[](const Path& file, const TypeOptions& options) {
        return std::make_unique<Types>(Types::open(file.path, options));
      });
  define<WithoutGil>(
      core, "types_of", +[](const Module& module, const TypeOptions& options) {
        return std::make_unique<Types>(Types::of(module, options));
      });
  define<WithGil>(core, "types_path", &Types::path);
  define<WithGil>(core, "types_format", &Types::format);
  define<WithGil>(core, "types_count", &Types::count);
  define<WithGil>(core, "types_summary", &Types::summary);
  define<WithoutGil>(core, "types_take_warnings", &Types::take_warnings);
  define<WithoutGil>(
      core, "types_find",
      +[](const Types& self, string_view pattern) { return Layouts(self).find(pattern); });
  define<WithoutGil>(
      core, "types_near",
      +[](const Types& self, string_view pattern) { return Layouts(self).near_names(pattern); });
  define<WithoutGil>(
      core, "types_layout",
      +[](const Types& self, TypeId id, bool expand) { return Layouts(self).layout(id, expand); });
  define<WithoutGil>(
      core, "types_reorder",
      +[](const Types& self, TypeId id) { return Layouts(self).reorder(id); });
  define<WithoutGil>(
      core, "types_waste",
      +[](const Types& self, bool system) { return Layouts(self).waste(system); });
  define<WithoutGil>(
      core, "types_to_ctf", +[](const Types& self) { return convert_to_ctf({&self, 1}); });
  define<WithoutGil>(
      core, "types_to_btf", +[](const Types& self, const Path& base) {
        return convert_to_btf({&self, 1}, {.base = base.path});
      });
  define<WithoutGil>(
      core, "types_to_c", +[](const Types& self) { return convert_to_c({&self, 1}); });
}

std::unique_ptr<Dictionary> held(Dictionary dictionary) {
  return std::make_unique<Dictionary>(std::move(dictionary));
}

void define_dictionary_files(py::module_& core) {
  define<ShortCall>(
      core, "dictionary_new", +[](std::uint8_t pointer_size, std::uint16_t machine) {
        return held(Dictionary({pointer_size, machine}));
      });
  define<ShortCall>(
      core, "dictionary_child",
      +[](Dictionary& parent) { return held(Dictionary::child_of(parent)); });
  define<LongCall>(
      core, "dictionary_open", +[](const Path& file, const DictionaryOpenOptions& options) {
        return held(Dictionary::open(file.path, options));
      });
  define<WithGil>(
      core, "dictionary_from_bytes", +[](py::handle data, const DictionaryOpenOptions& options) {
        const Buffer buffer(data);
        const std::string bytes(buffer.bytes().begin(), buffer.bytes().end());
        const LongCall call;
        return held(Dictionary::from_bytes(bytes, options));
      });
  define<WithoutGil>(
      core, "dictionary_from_types",
      +[](const Types& types) { return held(Dictionary::from_types(types)); });
  define<LongCall>(
      core, "dictionary_to_bytes",
      +[](const Dictionary& self, const DictionaryWriteOptions& options) {
        return Bytes{self.to_bytes(options)};
      });
  define<LongCall>(
      core, "dictionary_write",
      +[](const Dictionary& self, const Path& file, const DictionaryWriteOptions& options) {
        self.write(file.path, options);
      });
}

TypeId add_forward(Dictionary& self, string_view tag, string_view type, Visibility visibility) {
  const std::array tags{TypeKind::struct_, TypeKind::union_, TypeKind::enum_};
  const auto* found = std::ranges::find(tags, tag, [](TypeKind kind) { return name(kind); });
  return self.add_forward(found == tags.end() ? TypeKind::unknown : *found, type, visibility);
}

void define_building(py::module_& core) {
  define<ShortCall>(core, "add_void", &Dictionary::add_void);
  define<ShortCall>(core, "add_unknown", &Dictionary::add_unknown);
  define<ShortCall>(core, "add_forward", add_forward);
  define<ShortCall>(
      core, "add_integer",
      +[](Dictionary& self, string_view type, uint32_t size, bool is_signed, bool is_char,
          bool is_bool, Visibility visibility) {
        return self.add_integer(type, {size, is_signed, is_char, is_bool}, visibility);
      });
  define<ShortCall>(core, "add_float", &Dictionary::add_float);
  define<ShortCall>(core, "add_typedef", &Dictionary::add_typedef);
  define<ShortCall>(core, "add_pointer", &Dictionary::add_pointer);
  define<ShortCall>(core, "add_const", &Dictionary::add_const);
  define<ShortCall>(core, "add_volatile", &Dictionary::add_volatile);
  define<ShortCall>(core, "add_restrict", &Dictionary::add_restrict);
  define<ShortCall>(core, "add_slice", &Dictionary::add_slice);
  define<ShortCall>(
      core, "add_array", +[](Dictionary& self, TypeId element, uint64_t count, TypeId index) {
        return self.add_array({element, count, index});
      });
  define<ShortCall>(
      core, "add_function",
      +[](Dictionary& self, TypeId result, const std::vector<TypeId>& parameters, bool variadic) {
        return self.add_function({result, parameters, variadic});
      });
  define<ShortCall>(core, "add_struct", &Dictionary::add_struct);
  define<ShortCall>(core, "add_union", &Dictionary::add_union);
  define<ShortCall>(core, "add_enum", &Dictionary::add_enum);
  define<ShortCall>(core, "add_member", &Dictionary::add_member);
  define<ShortCall>(core, "add_bit_field", &Dictionary::add_bit_field);
  define<ShortCall>(core, "add_enumerator", &Dictionary::add_enumerator);
  define<ShortCall>(core, "add_variable", &Dictionary::add_variable);
  define<ShortCall>(core, "add_data_symbol", &Dictionary::add_data_symbol);
  define<ShortCall>(core, "add_function_symbol", &Dictionary::add_function_symbol);
  define<LongCall>(core, "dictionary_copy", &Dictionary::copy);
  define<ShortCall>(
      core, "dictionary_snapshot", +[](Dictionary& self) {
        const Snapshot snapshot = self.snapshot();
        return std::pair(snapshot.serial, snapshot.depth);
      });
  define<ShortCall>(
      core, "dictionary_rollback", +[](Dictionary& self, uint64_t serial, std::size_t depth) {
        self.rollback({serial, depth});
      });
  define<ShortCall>(core, "dictionary_commit", &Dictionary::commit);
  define<ShortCall>(core, "dictionary_discard", &Dictionary::discard);
}

void define_queries(py::module_& core) {
  define<ShortCall>(
      core, "dictionary_pointer_size",
      +[](const Dictionary& self) { return self.model().pointer_size; });
  define<ShortCall>(core, "dictionary_find", &Dictionary::find);
  define<ShortCall>(core, "dictionary_types", &Dictionary::types);
  define<ShortCall>(core, "dictionary_kind", &Dictionary::kind);
  define<ShortCall>(core, "dictionary_name", &Dictionary::name);
  define<ShortCall>(core, "dictionary_spell", &Dictionary::spell);
  define<ShortCall>(core, "dictionary_target", &Dictionary::target);
  define<ShortCall>(core, "dictionary_resolve", &Dictionary::resolve);
  define<ShortCall>(core, "dictionary_size", &Dictionary::size);
  define<ShortCall>(core, "dictionary_alignment", &Dictionary::alignment);
  define<ShortCall>(core, "dictionary_integer_encoding", &Dictionary::integer_encoding);
  define<ShortCall>(core, "dictionary_float_format", &Dictionary::float_format);
  define<ShortCall>(core, "dictionary_array", &Dictionary::array);
  define<ShortCall>(core, "dictionary_function", &Dictionary::function);
  define<ShortCall>(core, "dictionary_members", &Dictionary::members);
  define<ShortCall>(core, "dictionary_find_member", &Dictionary::find_member);
  define<ShortCall>(core, "dictionary_enumerators", &Dictionary::enumerators);
  define<ShortCall>(core, "dictionary_find_variable", &Dictionary::find_variable);
  define<ShortCall>(core, "dictionary_find_symbol", &Dictionary::find_symbol);
  define<ShortCall>(core, "dictionary_symbols", &Dictionary::symbols);
}

}  // namespace

void define_types(py::module_& core) {
  define_reading(core);
  define_dictionary_files(core);
  define_building(core);
  define_queries(core);
}

}  // namespace dverg::python
