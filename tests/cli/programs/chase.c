// The load of `next` misses, and is followed by a load of another field of the same cache line.
#include <stdlib.h>

struct node {
  struct node *volatile next;
  volatile long value;
  char rest[48];
};

__attribute__((noinline)) long chase(struct node *node, long steps) {
  long sum = 0;
  while (steps-- > 0) {
    struct node *next = node->next;  // @miss
    sum += node->value;
    node = next;
  }
  return sum;
}

int main(void) {
  enum { count = 1 << 20 };
  struct node *all = aligned_alloc(64, count * sizeof *all);
  // A full cycle, in an order that no prefetcher follows.
  for (unsigned long i = 0; i < count; i++) {
    all[i].next = &all[(i * 1664525 + 1013904223) % count];
    all[i].value = 0;
  }
  return (int)chase(all, 4 * count);
}
