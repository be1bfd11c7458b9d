// Functions with every shape of frame that a compiler makes. It calls little of the C library, so
// it is quick to step through.
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

volatile int seed = 3;

KEEP int leaf(int value) { return value * seed; }

KEEP int saves_registers(int value) {
  int a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e);
  return leaf(f) ? a + b * c + d * e + f : value;
}

KEEP int tail_call(int value) { return saves_registers(value + 1); }

KEEP int recurse(int depth) {
  if (depth == 0) return seed;  // before the prologue, when optimised
  int result = recurse(depth - 1);
  USE(result);
  return result + depth;
}

KEEP int grows(int size) {
  char* bytes = alloca(size);
  USE(bytes);
  return saves_registers(size) + 1;
}

KEEP int realigns(int value) {
  _Alignas(64) char bytes[64];
  USE(bytes);
  return leaf(value) + value;
}

// gcc keeps the frame address in memory here, and describes it with an expression.
KEEP int realigns_and_grows(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  _Alignas(64) char fixed[64];
  char varying[a];
  USE(fixed);
  USE(varying);
  return leaf(b) + leaf(c) + leaf(d) + e + f + g + h + i;
}

KEEP int needs_frame_pointer(int size) {
  char bytes[size];
  USE(bytes);
  return realigns_and_grows(seed, seed, seed, seed, seed, seed, seed, seed, seed) + size;
}

KEEP int large(int value) {
  char bytes[70000];
  USE(bytes);
  return leaf(value) + 1;
}

KEEP int sum(int count, ...) {
  va_list values;
  va_start(values, count);
  int total = 0;
  while (count--) total += leaf(va_arg(values, int));
  va_end(values);
  return total;
}

__attribute__((cold)) KEEP int rare(int value) { return leaf(value) + 1; }

KEEP int has_cold_part(int value) {
  if (leaf(value) != 0) value += rare(value) * rare(seed);
  return leaf(value) + value;
}

int (*volatile indirect)(int) = grows;

__attribute__((noreturn)) KEEP void finish(int value) {
  USE(value);
  exit(getpid() == 0);
}

// Its return address is the next function's first byte, or nearly.
KEEP void never_returns(int value) { finish(leaf(value)); }

int main(void) {
  int total = tail_call(seed) + recurse(seed) + indirect(seed) + realigns(seed);
  total += needs_frame_pointer(seed) + large(seed) + sum(2, seed, seed) + has_cold_part(seed);
  never_returns(total);
}
