#include <sys/sdt.h>

volatile int sink;

static inline __attribute__((always_inline)) int twice(int n) { // @twice
  sink = n; // @twice_body
  return 2 * n;
}

#define THRICE(n) do { sink = (n); sink = (n) + 1; sink = (n) + 2; } while (0)

__attribute__((noinline)) int work(int count) { // @work
  int total = count + 1; // @first
  int spare = total * 3; // @spare
  sink = spare; sink = total; // @two_statements
  THRICE(total); // @macro
  // @comment
  for (int i = 0; i < count; ++i) { // @for
    total += twice(i); // @loop_body
  }
  twice(total); // @only_call
  DTRACE_PROBE1(shop, sold, total); // @marker
  return total; // @return
}

__attribute__((noinline)) void unrolled(void) {
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    sink = i; // @unrolled
  }
}

int main(int argc, char **argv) {
  (void)argv;
  unrolled();
  return work(argc + 3) == 0;
}
