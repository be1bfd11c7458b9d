// Two threads count: in neighbouring fields, in one field, or each in an object of its own.
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

struct counters {
  atomic_long sent;
  atomic_long received;
} __attribute__((aligned(64)));

static struct counters all[2];
static atomic_long rounds[2] __attribute__((aligned(64)));

// Each goes on until both have had the processor for a while, so they overlap on a busy machine.
static int is_done(int self) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  rounds[self] = used.tv_sec * 1000 + used.tv_nsec / 1000000;
  return rounds[0] >= 100 && rounds[1] >= 100;
}

__attribute__((noinline)) void send_some(struct counters *counters) {
  for (int i = 0; i < 100000; i++) counters->sent++;  // @sent
}

__attribute__((noinline)) void receive_some(struct counters *counters) {
  for (int i = 0; i < 100000; i++) counters->received++;  // @received
}

// It loads a pointer to the counters over the one that it loads through.
struct sign {
  struct sign *volatile next;
};
static struct sign post __attribute__((aligned(64))) = {(struct sign *)&all[0].received};

__attribute__((noinline)) void follow_some(struct sign *sign) {
  for (int i = 0; i < 100000; i++) {
    struct sign *at = sign;
    __asm__ volatile("mov (%0), %0" : "+r"(at));
    __asm__ volatile("" : : "r"(at));
  }
}

static void *second(void *mode) {
  while (!is_done(1)) {
    if (strcmp(mode, "false") == 0) receive_some(&all[0]);
    if (strcmp(mode, "true") == 0) send_some(&all[0]);
    if (strcmp(mode, "apart") == 0) receive_some(&all[1]);
    if (strcmp(mode, "overwritten") == 0) follow_some(&post);
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, second, argv[argc - 1]);
  while (!is_done(0)) send_some(&all[0]);
  return pthread_join(thread, NULL);
}
