// A program to profile. Each step reads four fields of a particle, which lie in four cache
// lines. With -DREORDERED the struct has the order that dverg suggests, and they lie in one.
//
// Usage: particles [COUNT [STEPS]]

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef REORDERED
struct particle {
  double position;
  char name[56];
  double speed;
  double history[7];
  double drag;
  char notes[56];
  long bounces;
  long made_at[15];
} __attribute__((aligned(64)));
#else
struct particle {
  double position;  // hot
  double speed;     // hot
  double drag;      // hot
  long bounces;     // hot
  char name[56];
  double history[7];
  char notes[56];
  long made_at[15];
} __attribute__((aligned(64)));
#endif

static void advance(struct particle *particle) {
  particle->speed -= particle->speed * particle->drag;
  particle->position += particle->speed;
  particle->bounces += particle->position > 100;
}

int main(int argc, char **argv) {
  const long count = argc > 1 ? atol(argv[1]) : 100000;
  const long steps = argc > 2 ? atol(argv[2]) : 500;
  if (count <= 0) return 1;
  struct particle *all = aligned_alloc(_Alignof(struct particle), count * sizeof *all);
  struct particle **queue = malloc(count * sizeof *queue);
  if (all == NULL || queue == NULL) return 1;
  memset(all, 0, count * sizeof *all);
  // They are visited in random order, as objects on a heap are.
  for (long i = 0; i < count; i++) {
    all[i].speed = i % 16;
    all[i].drag = 0.01;
    queue[i] = &all[i];
    const long other = rand() % (i + 1);
    queue[i] = queue[other];
    queue[other] = &all[i];
  }

  for (long step = 0; step < steps; step++) {
    for (long i = 0; i < count; i++) advance(queue[i]);
  }
  printf("%ld bounces\n", all[count - 1].bounces);
  return 0;
}
