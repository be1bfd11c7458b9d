// An evicted module is freed before the heap is trimmed, or its memory would stay with the process.
// Usage: trim BINARY
#include <malloc.h>

#include "check.h"

static const char* binary;
static bool was_trimmed;

static bool is_mapped(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  CHECK(maps);
  bool found = false;
  for (char line[4096]; !found && fgets(line, sizeof line, maps);) found = strstr(line, binary);
  fclose(maps);
  return found;
}

int malloc_trim(size_t pad) {
  (void)pad;
  CHECK(!is_mapped());
  was_trimmed = true;
  return 0;
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  binary = argv[1];
  dverg_cache* cache;
  OK(dverg_cache_new(NULL, 0, &cache));
  OK(dverg_cache_set_memory_budget(cache, 0));
  for (int round = 0; round < 100000 && !was_trimmed; ++round) {
    dverg_module* module;
    OK(dverg_cache_open(cache, binary, NULL, &module));
    CHECK(round > 0 || is_mapped());
    dverg_module_free(module);
  }
  CHECK(was_trimmed);
  dverg_cache_free(cache);
  return 0;
}
