// Goes through the part of the C library that its argument names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static jmp_buf place;
volatile int seed = 1;

static int compare(const void* left, const void* right) {
  return strcmp(*(char* const*)left, *(char* const*)right);
}

KEEP static int common(void) {
  const char* words[] = {"pear", "apple", "quince", "fig"};
  qsort(words, 4, sizeof *words, compare);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);  // the fine clocks retry until they are not stepped
  return printf("%s %d %.2f\n", words[0], seed, seed / 3.0) < 0;
}

KEEP static int forks(void) {
  pid_t child = vfork();
  if (child == 0) _exit(0);
  return waitpid(child, NULL, 0) != child;
}

KEEP static void leap(jmp_buf target) {
  if (seed) longjmp(target, 1);
}

KEEP static int jumps(void) {
  if (setjmp(place)) return 0;
  leap(place);
  return 1;
}

static void* work(void* unused) { return common() ? unused : NULL; }

KEEP static int starts_thread(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}

KEEP static int loads(const char* path) {
  int (*greet)(void) = (int (*)(void))dlsym(dlopen(path, RTLD_LAZY), "greet");
  return greet();
}

int main(int count, char** words) {
  if (count < 2) return common() + forks();
  if (words[1][0] == 'j') return jumps();
  if (words[1][0] == 't') return starts_thread();
  return loads(words[1]);
}
