#include "capi/handles.h"
#include "capi/result.h"
#include "dverg/type_conversion.h"

using namespace dverg;
using namespace dverg::capi;

namespace {

static_assert(is_twin(DVERG_KIND_TYPE_TAG, TypeKind::type_tag));
static_assert(is_twin(DVERG_FORMAT_BTF - DVERG_FORMAT_DWARF, TypeFormat::btf));

TypeOptions type_options(const dverg_types_options* options, std::size_t size) {
  const dverg_types_options given = read_struct(options, size);
  check_flags(given.flags, DVERG_TYPES_NO_SYMBOLS);
  TypeOptions known{.only = texts(given.only, given.only_count, "only"),
                    .symbols = (given.flags & DVERG_TYPES_NO_SYMBOLS) == 0,
                    .base = text_or_empty(given.base)};
  if (choice(given.format, DVERG_FORMAT_BTF, "format") != DVERG_FORMAT_ANY)
    known.format = static_cast<TypeFormat>(given.format - DVERG_FORMAT_DWARF);
  return known;
}

ConvertedTypes convert(std::span<const Types> inputs, std::uint32_t format,
                       const dverg_write_options& given) {
  auto ctf = ctf_options<CtfConversionOptions>(given);
  ctf.threads = given.threads;
  switch (format) {
    case DVERG_FORMAT_CTF:
      return convert_to_ctf(inputs, ctf);
    case DVERG_FORMAT_BTF:
      return convert_to_btf(inputs, {.order = ctf.order, .base = text_or_empty(given.base)});
    case DVERG_FORMAT_C:
      return convert_to_c(inputs);
    default:
      refuse_number("format", format);
  }
}

}  // namespace

dverg_string dverg_type_kind_name(uint32_t kind) { return name_of(kind, TypeKind::type_tag); }

dverg_error* dverg_types_open(const char* path, const dverg_types_options* options,
                              size_t options_size, dverg_types** types) {
  return guarded([&] {
    auto& opened = output(types, "types");
    opened = new dverg_types{Types::open(text(path, "path"), type_options(options, options_size))};
  });
}

dverg_error* dverg_types_of_module(const dverg_module* module, const dverg_types_options* options,
                                   size_t options_size, dverg_types** types) {
  return guarded([&] {
    auto& opened = output(types, "types");
    opened = new dverg_types{Types::of(module_of(module), type_options(options, options_size))};
  });
}

void dverg_types_free(dverg_types* types) { delete types; }

dverg_error* dverg_types_format(const dverg_types* types, uint32_t* format) {
  return guarded([&] {
    required(format, "format") =
        DVERG_FORMAT_DWARF + static_cast<std::uint32_t>(types_of(types).format());
  });
}

dverg_error* dverg_types_count(const dverg_types* types, dverg_type_id* count) {
  return guarded([&] { required(count, "count") = types_of(types).count(); });
}

dverg_error* dverg_types_take_warnings(const dverg_types* types, dverg_warning** warnings,
                                       size_t warning_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput taken(warnings, warning_size, count);
    taken.set(types_of(types).take_warnings(), to_warning);
  });
}

dverg_error* dverg_types_summarize(const dverg_types* types, const dverg_type_id* ids, size_t count,
                                   dverg_type_summary** summaries, size_t summary_size) {
  return guarded([&] {
    size_t answered = 0;
    const ArrayOutput answers(summaries, summary_size, &answered);
    const Types& known = types_of(types);
    answers.set(items(ids, count, "ids"), [&](Result& result, TypeId id) {
      const TypeSummary summary = known.summary(id);
      return dverg_type_summary{result.text(summary.name), result.text(summary.spelling),
                                or_none(summary.size), static_cast<std::uint32_t>(summary.kind)};
    });
  });
}

dverg_error* dverg_types_convert(dverg_types* const* inputs, size_t count, uint32_t format,
                                 const dverg_write_options* options, size_t options_size,
                                 dverg_converted** converted, size_t converted_size) {
  return guarded([&] {
    auto& written = output(converted, "converted");
    std::vector<Types> sources;
    for (const dverg_types* input : items(inputs, count, "inputs"))
      sources.push_back(types_of(input));
    const ConvertedTypes made = convert(sources, format, read_struct(options, options_size));
    written = hand_over([&](Result& result) {
      const auto to_lowered = [&](const ConvertedTypes::Lowered& each) {
        return dverg_lowered{each.count, result.text(each.what)};
      };
      return result.one<dverg_converted>(
          {result.text(made.bytes), made.types, made.symbols, made.dictionaries,
           result.array<dverg_lowered>(made.lowered, sizeof(dverg_lowered), to_lowered),
           made.lowered.size()},
          converted_size);
    });
  });
}

dverg_error* dverg_embed_types(const char* path, uint32_t format, const void* bytes, size_t size) {
  return guarded([&] {
    if (format == DVERG_FORMAT_CTF) {
      embed_ctf(text(path, "path"), bytes_of(bytes, size));
    } else if (format == DVERG_FORMAT_BTF) {
      embed_btf(text(path, "path"), bytes_of(bytes, size));
    } else {
      refuse_number("format", format);
    }
  });
}
