// The rules of dverg/dverg.h, and the module cache. It asks about itself, so it needs -g -no-pie.
#include "check.h"

enum { guard = 0x5a };

int main(int argc, char** argv);
static long some_data[3];

static bool all_are(const void* bytes, size_t size, int value) {
  for (size_t i = 0; i < size; ++i) {
    if (((const unsigned char*)bytes)[i] != value) return false;
  }
  return true;
}

static void errors(const char* self) {
  dverg_module* module = (dverg_module*)some_data;
  dverg_error* error = dverg_module_open("/no/such/file", NULL, 0, &module);
  CHECK(dverg_error_code(error) == DVERG_ERROR_MISSING_FILE && module == NULL);
  CHECK(strstr(dverg_error_message(error), "/no/such/file: ") != NULL);
  dverg_error_free(error);
  FAILS(dverg_module_open("rules.c", NULL, 0, &module), DVERG_ERROR_WRONG_FORMAT);
  INVALID(dverg_module_open(self, NULL, 0, NULL));
  INVALID(dverg_module_open(NULL, NULL, 0, &module));

  const char* none = NULL;
  const dverg_module_options bad[] = {{.flags = 4},
                                      {.debug_dir_count = 1},
                                      {.debug_dirs = &none, .debug_dir_count = 1},
                                      {.prefix_count = 1}};
  for (size_t i = 0; i < 4; ++i) INVALID(dverg_module_open(self, &bad[i], sizeof *bad, &module));
  const dverg_types_options written_only = {.format = DVERG_FORMAT_C};
  dverg_types* types;
  INVALID(dverg_types_open(self, &written_only, sizeof written_only, &types));
  // 256 would be 0 in the library's own enums.
  uint32_t number;
  INVALID(dverg_register_number(256, "rsp", &number));
  CHECK(is(dverg_type_kind_name(256), "") && is(dverg_type_kind_name(DVERG_KIND_UNION), "union"));
}

static dverg_error* try_options(const dverg_module* module, const void* options, size_t size) {
  dverg_locations* locations;
  dverg_error* error = dverg_symbolize(module, NULL, 0, options, size, &locations);
  CHECK((error == NULL) == (locations != NULL));
  dverg_locations_free(locations);
  return error;
}

static void options_grow(const dverg_module* module) {
  struct {
    dverg_symbolize_options known;
    uint64_t future;
  } options = {0};
  OK(try_options(module, &options, sizeof options));
  INVALID(try_options(module, &options, 0));
  options.future = 1;
  FAILS(try_options(module, &options, sizeof options), DVERG_ERROR_UNSUPPORTED);
  OK(try_options(module, &options, sizeof options.known));
  options.known.flags = 32;
  INVALID(try_options(module, &options, sizeof options.known));
  OK(try_options(module, &options, offsetof(dverg_symbolize_options, flags)));
  options.known.names = 3;
  INVALID(try_options(module, &options, offsetof(dverg_symbolize_options, flags)));
}

static void results_grow(const dverg_module* module) {
  const uint64_t addresses[] = {(uintptr_t)main, 1, (uintptr_t)&some_data[1], (uintptr_t)errors};
  dverg_locations* locations;
  size_t count;
  OK(dverg_symbolize(module, addresses, 4, NULL, 0, &locations));

  struct {
    dverg_string function, file;
  } old[3];
  memset(old, guard, sizeof old);
  dverg_cursor cursor = {0};
  OK(dverg_locations_frames(locations, &cursor, (dverg_frame*)old, sizeof *old, 3, &count));
  CHECK(count == 2 && cursor.index == 4 && is(old[0].function, "main") &&
        is(old[1].function, "errors"));
  CHECK(all_are(&old[2], sizeof *old, guard));

  struct {
    dverg_frame known;
    char future[24];
  } newer[3];
  memset(newer, guard, sizeof newer);
  cursor.index = 0;
  OK(dverg_locations_frames(locations, &cursor, &newer->known, sizeof *newer, 3, &count));
  CHECK(count == 2 && newer[1].known.index == 3 && is(newer[1].known.function, "errors"));
  CHECK(all_are(newer[0].future, 24, 0) && all_are(newer[1].future, 24, 0));
  CHECK(all_are(&newer[2], sizeof *newer, guard) && is(newer[0].known.declaration_file, ""));

  dverg_location data;
  dverg_string alias;
  OK(dverg_locations_get(locations, 2, &data, sizeof data));
  CHECK(is(data.symbol, "some_data") && data.symbol_size == sizeof some_data &&
        data.frame_count == 0);
  INVALID(dverg_locations_get(locations, 4, &data, sizeof data));
  INVALID(dverg_locations_alias(locations, 0, 0, &alias));
  dverg_locations_free(locations);
}

void other_name(void) __attribute__((alias("first_name")));
static void first_name(void) {}

static void aliases(const dverg_module* module) {
  const uint64_t address = (uintptr_t)first_name;
  const dverg_symbolize_options options = {.flags = DVERG_SYMBOLIZE_ALIASES |
                                                    DVERG_SYMBOLIZE_DECLARATIONS};
  dverg_locations* locations;
  dverg_location location;
  dverg_string alias;
  OK(dverg_symbolize(module, &address, 1, &options, sizeof options, &locations));
  OK(dverg_locations_get(locations, 0, &location, sizeof location));
  OK(dverg_locations_alias(locations, 0, 0, &alias));
  CHECK(location.function_address == address && location.alias_count == 1 &&
        is(alias, "other_name"));
  dverg_locations_free(locations);
}

static void cache_evicts_what_is_not_pinned(const char* self) {
  const uint64_t address = (uintptr_t)main;
  dverg_cache* cache;
  dverg_module* first;
  dverg_module* second;
  dverg_locations* locations;
  dverg_cache_usage usage;
  OK(dverg_cache_new(NULL, 0, &cache));
  OK(dverg_cache_open(cache, self, NULL, &first));
  FAILS(dverg_cache_open(cache, self, "0123", &second), DVERG_ERROR_MISMATCH);
  OK(dverg_cache_open(cache, self, NULL, &second));
  CHECK(dverg_module_same(first, second));
  OK(dverg_symbolize(first, &address, 1, NULL, 0, &locations));
  dverg_module_free(first);
  dverg_module_free(second);

  OK(dverg_cache_set_memory_budget(cache, 0));
  OK(dverg_cache_get_usage(cache, &usage, sizeof usage));
  CHECK(usage.pinned_modules == 1 && usage.bytes > 0 && usage.evictions == 0);
  dverg_locations_free(locations);
  OK(dverg_cache_get_usage(cache, &usage, sizeof usage));
  CHECK(usage.modules == 0 && usage.evictions == 1);
  dverg_cache_free(cache);
}

int main(int argc, char** argv) {
  dverg_module* module;
  CHECK(argc == 1);
  dverg_set_thread_limit(1);
  CHECK(dverg_thread_limit() == 1);
  CHECK(!dverg_copies_files());
  dverg_set_copies_files(true);
  CHECK(dverg_copies_files());
  dverg_set_copies_files(false);
  errors(argv[0]);
  OK(dverg_module_open(argv[0], NULL, 0, &module));
  options_grow(module);
  results_grow(module);
  aliases(module);
  dverg_module_free(module);
  cache_evicts_what_is_not_pinned(argv[0]);
  return 0;
}
