#include "capi/handles.h"
#include "capi/result.h"

using namespace dverg;
using namespace dverg::capi;

ModuleOptions capi::module_options(const dverg_module_options* options, std::size_t size) {
  const dverg_module_options given = read_struct(options, size);
  check_flags(given.flags, DVERG_MODULE_NO_INDEX);
  ModuleOptions known{.debug_file = text_or_empty(given.debug_file),
                      .debug_dirs = texts(given.debug_dirs, given.debug_dir_count, "debug_dirs"),
                      .sysroot = text_or_empty(given.sysroot),
                      .debuginfod = (given.flags & DVERG_MODULE_DEBUGINFOD) != 0,
                      .threads = given.threads,
                      .use_index = (given.flags & DVERG_MODULE_NO_INDEX) == 0};
  for (const dverg_prefix& prefix : items(given.prefix_map, given.prefix_count, "prefix_map"))
    known.prefix_map.emplace_back(text(prefix.from, "from"), text(prefix.to, "to"));
  return known;
}

dverg_error* dverg_module_open(const char* path, const dverg_module_options* options,
                               size_t options_size, dverg_module** module) {
  return guarded([&] {
    auto& opened = output(module, "module");
    opened = new_handle(Module::open(text(path, "path"), module_options(options, options_size)));
  });
}

void dverg_module_free(dverg_module* module) { delete module; }

bool dverg_module_same(const dverg_module* one, const dverg_module* other) {
  return one != nullptr && other != nullptr && module_of(one).state() == module_of(other).state();
}

dverg_error* dverg_module_describe(const dverg_module* module, dverg_module_info** info,
                                   size_t info_size) {
  return guarded([&] {
    auto& described = output(info, "info");
    const Module& known = module_of(module);
    const ModuleInfo facts = known.info();
    described = hand_over([&](Result& result) {
      return result.one<dverg_module_info>(
          {result.text(known.path()), result.text(facts.build_id), result.text(facts.machine),
           result.text(facts.kind), result.text(facts.dwarf_file), result.text(facts.symbols_file),
           known.memory_use(), facts.address_size, facts.big_endian},
          info_size);
    });
  });
}

dverg_error* dverg_module_address_of_offset(const dverg_module* module, uint64_t offset,
                                            uint64_t* address) {
  return guarded([&] {
    required(address, "address") = or_none(module_of(module).address_of_file_offset(offset));
  });
}

dverg_error* dverg_module_symbols_named(const dverg_module* module, const char* name,
                                        dverg_symbol** symbols, size_t symbol_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput found(symbols, symbol_size, count);
    found.set(module_of(module).symbols_named(text(name, "name")), [](Result& result,
                                                                      const SymbolInfo& symbol) {
      return dverg_symbol{result.text(symbol.name), symbol.address, symbol.size, symbol.code};
    });
  });
}

dverg_error* dverg_module_take_warnings(const dverg_module* module, dverg_warning** warnings,
                                        size_t warning_size, size_t* count) {
  return guarded([&] {
    const ArrayOutput taken(warnings, warning_size, count);
    taken.set(module_of(module).take_warnings(), to_warning);
  });
}

dverg_error* dverg_cache_new(const dverg_module_options* options, size_t options_size,
                             dverg_cache** cache) {
  return guarded([&] {
    auto& made = output(cache, "cache");
    made = new dverg_cache{ModuleCache(module_options(options, options_size))};
  });
}

void dverg_cache_free(dverg_cache* cache) { delete cache; }

dverg_error* dverg_cache_open(const dverg_cache* cache, const char* path, const char* build_id,
                              dverg_module** module) {
  return guarded([&] {
    auto& opened = output(module, "module");
    opened = new_handle(
        required(cache, "cache").cache.open(text(path, "path"), text_or_empty(build_id)));
  });
}

dverg_error* dverg_cache_set_memory_budget(const dverg_cache* cache, size_t bytes) {
  return guarded([&] { required(cache, "cache").cache.set_memory_budget(bytes); });
}

dverg_error* dverg_cache_get_usage(const dverg_cache* cache, dverg_cache_usage* usage,
                                   size_t usage_size) {
  return guarded([&] {
    const CacheUsage now = required(cache, "cache").cache.usage();
    Slots(&required(usage, "usage"), usage_size)
        .put(0, {now.modules, now.bytes, now.pinned_modules, now.pinned_bytes, now.hits, now.misses,
                 now.evictions});
  });
}
