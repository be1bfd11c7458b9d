// Brings its threads into the state that argv[1] names. Unless that is a crash, it then prints
// "ready" and stays there.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa)) static void
#define AFTER_CALL __asm__ volatile("" ::: "memory")

static char **arguments;
static sem_t arrived;
static int ends_in_abort;

FRAME rest(void) {
  for (;;) pause();
}
static void announce(void) {
  if (write(1, "ready\n", 6) != 6) exit(1);
}
FRAME finish(void) {
  if (ends_in_abort) abort();
  announce();
  rest();
}
static void start(void *(*work)(void *)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, NULL) == 0) pthread_detach(thread);
}

static void *worker(void *unused) {
  prctl(PR_SET_NAME, "a worker");
  sem_post(&arrived);
  rest();
  return unused;
}
static void start_workers(int count) {
  for (int i = 0; i < count; ++i) start(worker);
  for (int i = 0; i < count; ++i) sem_wait(&arrived);
}
FRAME threads(void) {
  start_workers(3);
  finish();
}

FRAME handler(int number) {
  (void)number;
  finish();
}
static void handle_on(void *stack, size_t size, int number, int flags) {
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, NULL);
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | flags}, 0);
}
FRAME interrupted(void) {
  raise(SIGUSR1);
  AFTER_CALL;
}
FRAME alternate_heap(void) {
  handle_on(malloc(1 << 16), 1 << 16, SIGUSR1, SA_SIGINFO);
  interrupted();
}
FRAME alternate_static(void) {
  static char stack[1 << 16];
  handle_on(stack, sizeof stack, SIGUSR1, 0);
  interrupted();
}
FRAME alternate_local(void) {
  char stack[1 << 16];
  handle_on(stack, sizeof stack, SIGUSR1, SA_SIGINFO);
  interrupted();
}

FRAME null_call(void) {
  void (*volatile nothing)(void) = NULL;
  nothing();
  AFTER_CALL;
}

FRAME recurse(int depth) {
  volatile char room[1 << 15];
  room[0] = 0;
  if (depth >= 0) recurse(depth + 1);
  room[1] = room[0];
}
FRAME overflow(void) { recurse(0); }
FRAME handled_overflow(void) {
  handle_on(malloc(1 << 16), 1 << 16, SIGSEGV, SA_SIGINFO);
  recurse(0);
}

// The vDSO faults when it stores the time.
FRAME in_vdso(void) {
  handle_on(malloc(1 << 16), 1 << 16, SIGSEGV, SA_SIGINFO);
  clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)8);
}

// push %rbp; mov %rsp, %rbp; call *%rdi
FRAME generated(void) {
  void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\x55\x48\x89\xe5\xff\xd7", 6);
  FILE *map = arguments[2] ? fopen(arguments[2], "w") : NULL;
  if (map) fprintf(map, "%lx 10 compiled just now\n", (unsigned long)code), fclose(map);
  ((void (*)(void (*)(void)))code)(finish);
  AFTER_CALL;
}

static void *survivor(void *unused) {
  finish();
  return unused;
}
FRAME main_exits(void) {
  start(survivor);
  pthread_exit(NULL);
}

// The child ends when stdin does.
FRAME in_vfork(void) {
  start_workers(1);
  if (vfork() == 0) {
    char byte;
    announce();
    _exit(read(0, &byte, 1) != 0);
  }
  finish();
}

static void *brief(void *unused) { return unused; }
FRAME churn(void) {
  announce();
  for (pthread_t thread;;) {
    if (pthread_create(&thread, NULL, brief, NULL) == 0) pthread_join(thread, NULL);
  }
}

static void *replace_program(void *unused) {
  execl(arguments[0], arguments[0], "execs", "again", NULL);
  return unused;
}
FRAME execs(void) {
  if (!arguments[2]) announce();
  start_workers(2);
  start(replace_program);
  rest();
}

// Each signal is taken before raise() returns, unless a tracer swallows it.
static volatile sig_atomic_t taken;
FRAME take(int number) { taken = number; }
FRAME signals(void) {
  signal(SIGUSR1, take);
  announce();
  do {
    taken = 0;
    raise(SIGUSR1);
  } while (taken);
  exit(1);
}

#define SCENE(name) \
  if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char **argv) {
  arguments = argv;
  ends_in_abort = argc > 2 && strcmp(argv[2], "abort") == 0;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // for Yama
  sem_init(&arrived, 0, 0);
  SCENE(threads);
  SCENE(alternate_heap);
  SCENE(alternate_static);
  SCENE(alternate_local);
  SCENE(null_call);
  SCENE(overflow);
  SCENE(handled_overflow);
  SCENE(in_vdso);
  SCENE(generated);
  SCENE(main_exits);
  SCENE(in_vfork);
  SCENE(churn);
  SCENE(execs);
  SCENE(signals);
  return 2;
}
