// Takes one signal, and then runs a few functions, for a tracer to interrupt at each instruction.
// Its arguments choose the handler's stack, and whether the handler gets a siginfo.
#include <signal.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

volatile int seed = 3;
static char low_stack[1 << 16];

KEEP int leaf(int value) { return value * seed; }

static void handle(int number) { USE(leaf(number)); }

KEEP int saves_registers(int value) {
  int a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d);
  return leaf(e) + a * b + c * d + e;
}

KEEP int grows(int size) {
  char bytes[size];
  USE(bytes);
  return saves_registers(size) + 1;
}

KEEP void work(void) {
  kill(getpid(), SIGUSR1);
  _exit(grows(seed) == 0);
}

int main(int count, char** words) {
  char high_stack[1 << 16];
  char place = words[1][0];  // same, low or high
  stack_t stack = {.ss_sp = place == 'l' ? low_stack : high_stack, .ss_size = sizeof high_stack};
  struct sigaction action = {.sa_handler = handle};
  action.sa_flags = (place == 's' ? 0 : SA_ONSTACK) | (count > 2 ? SA_SIGINFO : 0);
  sigaltstack(&stack, 0);
  sigaction(SIGUSR1, &action, 0);
  work();
  return 1;
}
