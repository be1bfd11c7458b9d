// Warns and then faults when it is loaded. With twin.c, it has two functions named `step`.
#include <linux/module.h>

int twin(int* to);

static int* volatile nowhere;
static volatile int sink;

// The store is its first instruction, so the byte before it is another function's.
__attribute__((noipa)) void store(int* to, int value) {
  *to = value;  // @store
}

static __always_inline void relay(int* to) {
  twin(to);  // @relay
  sink = 1;
}

static __attribute__((noipa)) void step(int* to) {
  sink = 2;
  WARN_ON(!to);  // @warn
  relay(to);     // @step
  sink = 3;
  sink = 4;
}

static int __init start(void) {
  step(nowhere);  // @start
  return sink;
}

module_init(start);
MODULE_LICENSE("Dual MIT/GPL");
