// Crashes while two threads hold values of their own in SSE and x87 registers, and in TLS.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

volatile long is_ready, sink;

// Writes to `flag`, and then spins. It is one statement, so the values stay in their registers.
APART void hold(long seed, volatile long* flag) {
  static __thread long own;
  own = seed;
  double ratio = seed + 0.5;
  long double top = seed + 0.25L, below = seed + 0.75L;
#ifdef __clang__
  // It names x87 registers only for the results of an asm statement.
  __asm__ volatile("" : "+t"(top), "+u"(below));
#endif
  __asm__ volatile("movq $1, %0; 1: pause; jmp 1b"
                   : "=m"(*flag)
                   : "x"(ratio), "t"(top), "u"(below), "m"(own));
}

// Only the caller's account of the call still has `scale`.
APART void enter(long seed, volatile long* flag, double scale) {
  hold(seed, flag);
  sink = 1;
}

static void* spin(void* unused) {
  enter(20, &is_ready, 2.5);
  return unused;
}

static void give_up(int number) { abort(); }

int main(int count, char** arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
  while (!is_ready) sched_yield();
  if (strcmp(arguments[1], "handled") == 0) signal(SIGSEGV, give_up);
  enter(10, NULL, 2.5);
  return 0;
}
