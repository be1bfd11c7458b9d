#include <time.h>

static volatile int turns;

__attribute__((noinline)) void spin(void) {
  for (int turn = 0; turn < 1000000; ++turn) ++turns;
}

int main(void) {
  while (clock() < CLOCKS_PER_SEC / 10) spin();
}
