/* Comes to rest with values in every kind of place. test_stacks_vars.py states them. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")
#define KEEP_WIDE(value) __asm__ volatile("" : : "x"(value))

typedef float four __attribute__((vector_size(16)));
struct pair { long left, right; };
struct nest { struct pair pair; char tag[8]; const char *name; };

volatile long one = 1, sink;
long in_library(long (*next)(long), long seed);

/* No call, so the registers keep their values. */
INLINED void ask_kernel(long number, long file, const char *bytes, long size) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(file), "S"(bytes), "d"(size)
                   : "rcx", "r11", "memory");
}

INLINED void rest(void) {
  static char byte;
  ask_kernel(SYS_write, 1, "ready\n", 6);
  ask_kernel(SYS_read, 0, &byte, 1);
}

APART long wait_here(long unused) {
  rest();
  return one;
}

APART long floats(double ratio, float part) {
  four lanes = {part, part * 2, part * 3, part * 4};
  KEEP_WIDE(lanes);
  rest();
  KEEP_WIDE(lanes);
  KEEP_WIDE(ratio);
  KEEP_WIDE(part);
  return one;
}

APART long forgets(long passed) {
  return floats(2.5 * one, 0.25f * one) + 1;
}

INLINED long through(const long *pointer) {
  long result = forgets(41);
  KEEP(*pointer);
  return result;
}

APART long pieces(struct pair pair) {
  long target = one + 106;
  long result = through(&target);
  KEEP(pair.left); KEEP(pair.right);
  return result;
}

APART long in_memory(long count) {
  static __thread int own = 5;
  struct nest nest = {{1, -2}, "tag", "a \"name\"\n"};
  long double precise = 1.5L * one;
  const char *null = one ? NULL : "", *wild = (const char *)(16 * one);
  int varying[count];
  for (int i = 0; i < count; ++i) varying[i] = 10 + i;
  own += count;
  KEEP(&own); KEEP(&nest); KEEP(&precise); KEEP(&null); KEEP(&wild); KEEP(&varying[0]);
  long result = pieces((struct pair){7 * one, 8 * one});
  KEEP(&nest); KEEP(&precise); KEEP(&null); KEEP(&wild); KEEP(&varying[0]); KEEP(count);
  return result;
}

/* main passes 1, but tail calls come back with 3. */
long pong(long turn);
APART long ping(long turn) {
  if (turn < 3 * one) return pong(turn + 1);
  return wait_here(one) + 1;
}
APART long pong(long turn) {
  return ping(turn + one);
}

/* main passes 1 to another function. */
APART long second(long passed) {
  return wait_here(one) + 1;
}
APART long first(long passed) {
  return second(passed + one);
}

static void handle(int number) {
  sink = wait_here(number);
}

APART long interrupted(double ratio) {
  KEEP_WIDE(ratio);
  __asm__ volatile("ud2");
  KEEP_WIDE(ratio);
  return one;
}

APART long hides(long level, long other) {
  {
    long level = other + 1;
    return wait_here(level) + level;
  }
}

APART long recurse(long depth) {
  sink = depth == 0 ? wait_here(0) : recurse(depth - 1);
  return sink + depth;
}

/* The two differ by at most one at any instant. */
static void *count(void *unused) {
  static volatile long ahead, behind;
  for (;;) {
    ++ahead;
    ++behind;
  }
}

static long (*volatile in_plugin)(long (*)(long), long);
static long enter_plugin(long seed) {
  return in_plugin(in_memory, seed) + 1;
}

int main(int argc, char **argv) {
  const char *scene = argv[1];
  if (strcmp(scene, "places") == 0) {
    in_plugin = (long (*)(long (*)(long), long))dlsym(dlopen(argv[2], RTLD_NOW), "in_library");
    sink = in_library(enter_plugin, 1);
  }
  if (strcmp(scene, "cycle") == 0) sink = ping(1);
  if (strcmp(scene, "tail") == 0) sink = first(1);
  if (strcmp(scene, "hidden") == 0) sink = hides(1, 2);
  if (strcmp(scene, "deep") == 0) sink = recurse(5000);
  if (strcmp(scene, "signal") == 0) {
    signal(SIGILL, handle);
    sink = interrupted(6.5 * one);
  }
  if (strcmp(scene, "busy") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, count, NULL);
    sink = wait_here(0);
  }
  return 0;
}
