#define _GNU_SOURCE
#include "log.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <valgrind/valgrind.h>

void *born(const void *start, const char *type, size_t size, size_t count, const char *variable) {
  VALGRIND_PRINTF("born\t%p\t%s\t%zu\t%zu\t%s\n", start, type, size, count, variable);
  return (void *)start;
}

void gone(const void *start) { VALGRIND_PRINTF("gone\t%p\n", start); }

void *allocate(const char *type, size_t size, size_t count) {
  return born(calloc(count, size), type, size, count, "");
}

int main(int count, char **arguments) {
  Dl_info symbol;
  struct link_map *module;
  dladdr1((void *)run_scenes, &symbol, (void **)&module, RTLD_DL_LINKMAP);
  VALGRIND_PRINTF("start\t%p\t%p\n", (void *)module->l_addr, (void *)arguments);
  run_scenes(count);
  return 0;
}
