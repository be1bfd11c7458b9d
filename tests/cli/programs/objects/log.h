// Tells the memory tracer's log which objects exist. Pointers are untyped, to give nothing away.
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
void *born(const void *start, const char *type, size_t size, size_t count, const char *variable);
void gone(const void *start);
void *allocate(const char *type, size_t size, size_t count);
unsigned long run_scenes(unsigned long s);
#ifdef __cplusplus
}
#endif

#define HEAP(type, pointer, count) born(pointer, #type, sizeof(type), count, "")
#define NAMED(type, name) born(&name, #type, sizeof(type), sizeof(name) / sizeof(type), #name)
#define NEW(type) ((type *)allocate(#type, sizeof(type), 1))
