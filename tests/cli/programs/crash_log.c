// Crashes in the way that its argument names, and leaves the report to glibc or a sanitizer.
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile int sink;
int* volatile nowhere;

static void report(int signal) {
  void* frames[32];
  const int count = backtrace(frames, 32);  // @backtrace
  backtrace_symbols_fd(frames, count, 2);
  char** lines = backtrace_symbols(frames, count);
  for (int i = 0; i < count; ++i) {
    sink = write(1, lines[i], strlen(lines[i])) + write(1, "\n", 1);
  }
  _exit(signal);
}

static void misread(int signal) {
  int* volatile freed = (int*)malloc(4);
  free(freed);
  _exit(signal + *freed);  // @misread
}

// Optimized, the store is its first instruction, so the byte before it is another function's.
APART void store(int* to, int value) {
  *to = value;  // @store
}

static inline __attribute__((always_inline)) void relay(int* to) {
  store(to, 7);  // @relay
  sink = 1;
}

APART static void serve(int* to) {
  relay(to);  // @serve
  sink = 2;
}

int main(int count, char** arguments) {
  int* to = nowhere;
  if (count > 1 && strcmp(arguments[1], "handle") == 0) signal(SIGSEGV, report);
  if (count > 1 && strcmp(arguments[1], "misread") == 0) signal(SIGSEGV, misread);
  if (count > 1 && strcmp(arguments[1], "free") == 0) {
    nowhere = (int*)malloc(4);
    free(nowhere);  // @free
    to = nowhere;
  }
  serve(to);  // @main
  sink = 3;
  return 0;
}
