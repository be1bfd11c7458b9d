// Spends its time in known ways. Work is measured by the thread's own CPU clock, so the shares hold
// on a loaded machine.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif
#define APART __attribute__((noipa))

static long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// The clock is a system call, which is not sampled for an ordinary user, so it is seldom read.
APART static void burn(long milliseconds) {
  const long end = cpu_microseconds() + milliseconds * 1000;
  while (cpu_microseconds() < end) {
    for (volatile int i = 0; i < 1000000; i++) {
    }
  }
}

#define BURNER(name, milliseconds)             \
  APART static void* name(void* result) {      \
    pthread_setname_np(pthread_self(), #name); \
    burn(milliseconds);                        \
    return result;                             \
  }
BURNER(sixty, 600)
BURNER(thirty, 300)
BURNER(ten, 100)

APART static int WORK(void) {
  burn(150);
  return 0;
}

static void split(void) {
  if (fork() == 0) exit(thirty(NULL) != NULL);
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, sixty, NULL);
  pthread_create(&threads[1], NULL, ten, NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  wait(NULL);
}

APART static void* take_turns(void* lock) {
  pthread_mutex_lock(lock);
  burn(60);
  return pthread_mutex_unlock(lock) == 0 ? NULL : lock;
}

static void contend(void) {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_t threads[6];
  for (int i = 0; i < 6; i++) pthread_create(&threads[i], NULL, take_turns, &lock);
  for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
}

// Each prints how long it really took, in nanoseconds.
#define SLEEPER(name, milliseconds)                                                               \
  APART static void name(void) {                                                                  \
    struct timespec from, to;                                                                     \
    clock_gettime(CLOCK_MONOTONIC, &from);                                                        \
    usleep(milliseconds * 1000);                                                                  \
    clock_gettime(CLOCK_MONOTONIC, &to);                                                          \
    printf(#name " %ld\n", (to.tv_sec - from.tv_sec) * 1000000000 + (to.tv_nsec - from.tv_nsec)); \
  }
SLEEPER(long_nap, 600)
SLEEPER(short_nap, 200)

APART static int descend(int kilobytes) {
  volatile char frame[1000];
  frame[0] = 0;
  return (kilobytes == 0 ? WORK() : descend(kilobytes - 1)) + frame[0];
}

static void say_ready(void) {
  printf("%d\n", getpid());
  fflush(stdout);
}

// It ends by itself, should a test fail to end it.
APART static void* keep_busy(void* result) {
  burn(30000);
  return result;
}

// The recorder is its parent, and cannot read while it is stopped.
static void outrun(void) {
  kill(getppid(), SIGSTOP);
  burn(600);
  kill(getppid(), SIGCONT);
}

int main(int count, char** words) {
  const char* mode = count > 1 ? words[1] : "";
  if (!strcmp(mode, "split")) {
    split();
  } else if (!strcmp(mode, "contend")) {
    contend();
  } else if (!strcmp(mode, "nap")) {
    long_nap();
    burn(30);
    short_nap();
  } else if (!strcmp(mode, "descend")) {
    descend(atoi(words[2]));
  } else if (!strcmp(mode, "outrun")) {
    outrun();
  } else if (!strcmp(mode, "vanish")) {
    unlink(words[0]);
    WORK();
  } else if (!strcmp(mode, "serve")) {
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
    say_ready();
    pthread_join(thread, NULL);
  } else if (!strcmp(mode, "wait")) {
    WORK();
    say_ready();
    sleep(60);
  } else {
    WORK();
  }
  return 0;
}
