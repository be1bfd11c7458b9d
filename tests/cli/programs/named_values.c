/* Each variable's name says what it holds, as tests/variables/checker/main.cc explains.
   It is also C++. */
#include <stdarg.h>
#include <stdlib.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

typedef unsigned long word;
struct two { word first, second; };
struct four { word first, second, third, fourth; };

volatile word seed, sink;
volatile int yes = 1, no;

APART void use(word value) {
  __asm__ volatile("xor %%edi, %%edi; xor %%esi, %%esi" ::: "rdi", "rsi", "memory");
  sink = value;
}
APART word times(int factor) { return seed * factor; }
APART void escape(const void *pointer) { __asm__ volatile("" :: "r"(pointer) : "memory"); }

APART word leaf(word v2, unsigned v3, short v4, signed char v5) {
  word v6 = v2 * 3;
  word v8 = v6 + v2;
  int k42 = 42;
  long m7 = -7;
  sink = v8 + v3;
  sink = v4 + v5 + k42 + m7;
  return v6;
}

APART word on_stack(word v9, word v10, word v11, word v12, word v13, word v14, word v15, int v16) {
  use(v9 + v10);
  use(v11 + v12 + v13);
  use(v14 + v15);
  return v16;
}

APART word pushes(word v17, word v18, word v24, word v25, word v26, word v27) {
  struct two v19 = {seed * 19, seed * 20};
  escape(&v19);
  on_stack(seed * 9, seed * 10, seed * 11, seed * 12, seed * 13, seed * 14, seed * 15, seed * 16);
  use(v17 ^ v18);
  word v21 = times(21);
  use(v21);
  return v17 ^ v18 ^ v21 ^ v24 ^ v25 ^ v26 ^ v27;
}

APART word shrink_wrapped(word v28, int leaves) {
  if (!leaves) {
    struct two v29 = {seed * 29, seed * 30};
    escape(&v29);
    use(v28);
    sink = v28;
  }
  return 0;
}

APART word wrapped_and_pushes(word v31, int leaves) {
  if (!leaves) {
    struct two v32 = {seed * 32, seed * 33};
    escape(&v32);
    on_stack(seed * 9, seed * 10, seed * 11, seed * 12, seed * 13, seed * 14, seed * 15, seed * 16);
    sink = v31;
  }
  return 0;
}

APART word address_taken(word v34, int leaves) {
  if (leaves)
    return 0;
  escape(&v34);
  return v34;
}

APART word realigned(word v35, struct four v36) {
  struct two v40 __attribute__((aligned(64))) = {seed * 40, seed * 41};
  escape(&v40);
  use(v36.third);
  return v35;
}

APART word realigned_and_growing(word v42, struct four v43, int length) {
  struct two v47 __attribute__((aligned(64))) = {seed * 47, seed * 48};
  escape(&v47);
  escape(__builtin_alloca(length));
  use(v43.second);
  return v42;
}

APART word variadic(word v49, ...) {
  va_list rest;
  va_start(rest, v49);
  word v50 = va_arg(rest, word);
  va_end(rest);
  use(v50);
  return v49 ^ v50;
}

APART word in_pieces(struct two v51) {
  struct two v53 = {seed * 53, seed * 54};
  use(v51.first);
  use(v53.second);
  return v51.second + v53.first;
}

APART word in_registers(word v55) {
#ifndef __cplusplus
  register
#endif
  word v56 = seed * 56;
  static const int k57 = 57;
  escape(&k57);
  use(v56);
  return v55;
}

static inline word inlined(const word *p58, word v59) {
  word v117 = *p58 + v59;
  use(v117);
  return *p58;
}

APART word inlines(word v59) {
  word v58 = seed * 58;
  use(inlined(&v58, v59));
  for (int i = 0; i <= yes; ++i) {
    word v60 = seed * 60;
    use(v60);
  }
  return v58;
}

#ifdef __cplusplus
struct Guard {
  APART explicit Guard(word v61) : kept(v61) {}
  APART ~Guard() { use(kept); }
  APART word plus(const word &p62) const { return kept + p62; }
  word kept;
};

template <typename Number> APART word guarded(Number v63) {
  word v62 = seed * 62;
  Guard guard(seed * 61);
  auto twice = [&](word v64) { return guard.plus(v62) + v64; };
  use(twice(seed * 64));
  return v63;
}
#endif

int main(int count, char **words) {
  (void)count;
  seed = strtoul(words[1], 0, 10);
  struct two pair = {seed * 51, seed * 52};
  struct four first = {seed * 36, seed * 37, seed * 38, seed * 39};
  struct four second = {seed * 43, seed * 44, seed * 45, seed * 46};
  leaf(seed * 2, seed * 3, seed * 4, seed * 5);
  pushes(seed * 17, seed * 18, seed * 24, seed * 25, seed * 26, seed * 27);
  for (int leaves = yes; leaves >= no; --leaves) {
    shrink_wrapped(seed * 28, leaves);
    wrapped_and_pushes(seed * 31, leaves);
    address_taken(seed * 34, leaves);
  }
  realigned(seed * 35, first);
  realigned_and_growing(seed * 42, second, yes * 100);
  variadic(seed * 49, seed * 50, 1.5);
  in_pieces(pair);
  in_registers(seed * 55);
  inlines(seed * 59);
#ifdef __cplusplus
  guarded<unsigned>(seed * 63);
#endif
  _Exit(0);
}
