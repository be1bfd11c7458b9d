// Keeps the processor busy in each place that its arguments name, one after another.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noipa))

// For 30 ms of this thread's own time, however loaded the machine is.
NAMED static void repeat(void (*step)(void)) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do {
    step();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000LL + now.tv_nsec - start.tv_nsec < 30000000);
}

NAMED void STEP(void) {
  for (volatile int i = 0; i < 100000; ++i) continue;
}

NAMED static void read_clock(void) {
  struct timespec now;
  for (int i = 0; i < 10000; ++i) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

NAMED static void* in_thread(void* unused) {
  pthread_setname_np(pthread_self(), "worker one");
  repeat(STEP);
  return unused;
}

NAMED static void in_child(void) {
  repeat(STEP);
  execl("./successor", "successor", "main", (char*)NULL);
}

NAMED static void in_library(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  repeat((void (*)(void))dlsym(library, "entry"));
  dlclose(library);
}

NAMED static void in_generated_code(void) {
  // mov $100000, %ecx; 1: dec %ecx; jnz 1b; ret
  static const unsigned char loop[] = {0xb9, 0xa0, 0x86, 0x01, 0x00, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
  void* code = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, loop, sizeof loop);
  printf("%d %p %zx generated loop\n", getpid(), code, sizeof loop);
  repeat((void (*)(void))code);
}

void entry(void) { STEP(); }

int main(int argc, char** places) {
  for (int i = 1; i < argc; ++i) {
    pthread_t thread;
    if (strcmp(places[i], "main") == 0) {
      repeat(STEP);
    } else if (strcmp(places[i], "vdso") == 0) {
      repeat(read_clock);
    } else if (strcmp(places[i], "jit") == 0) {
      in_generated_code();
    } else if (strcmp(places[i], "thread") == 0) {
      pthread_create(&thread, NULL, in_thread, NULL);
      pthread_join(thread, NULL);
    } else if (strcmp(places[i], "child") == 0) {
      if (fork() == 0) in_child();
      wait(NULL);
    } else {
      in_library(places[i]);
    }
  }
}
