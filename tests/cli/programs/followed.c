// What a trace follows: threads, children and libraries. The first argument picks a scene.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

int in_library(int value);

__attribute__((section(".probes"))) volatile unsigned short scene_cue_semaphore;
volatile long sink;

__attribute__((noinline)) long step(long number, const char* word) {
  sink = number + word[0];  // @step
  return 2 * number;
}

__attribute__((noinline)) void caller(long number) {
  step(number, "deep");  // @caller
  sink = 0;
}

// It is never run. Only the kernel knows that it will set no breakpoint on a load of %ss.
__asm__(".pushsection .text\n.type masking, @function\nmasking: mov %eax, %ss\nret\n"
        ".size masking, 3\n.popsection");

static void wait_for(const char* file) {
  while (access(file, F_OK) != 0) usleep(50000);
}

static void* step_on_cue(void* number) {
  wait_for("go");
  step((long)number, "thread");
  return NULL;
}

static pthread_t start_thread(void* (*work)(void*), long number) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, (void*)number);
  return thread;
}

static void start_child(void* (*work)(void*), long number) {
  if (fork() != 0) return;
  work((void*)number);
  _exit(0);
}

static void* wait_for_children(void) {
  while (wait(NULL) > 0) continue;
  return NULL;
}

// Siblings take turns on one processor, and exit one after the other.
static void* take_turns(void* count) {
  for (long turn = 0; turn < (long)count; ++turn) {
    step((long)count, "turn");
    sched_yield();
  }
  return NULL;
}

static void* raise_siblings(void* wait_microseconds) {
  usleep((long)wait_microseconds);
  for (long count = 100; count <= 400; count += 100) start_child(take_turns, count);
  return wait_for_children();
}

// Two threads hand a ball back and forth, each on its own processor.
static void* play(void* side) {
  static _Atomic long ball;
  cpu_set_t processors = {};
  CPU_SET((long)side, &processors);
  if (sched_setaffinity(0, sizeof processors, &processors) != 0) abort();
  for (long number = (long)side; number < 40; number += 2) {
    while (ball != number) usleep(100);
    step(number, "ball");
    ++ball;
  }
  return NULL;
}

static void family(void) {
  const pthread_t early = start_thread(step_on_cue, 1);
  start_child(step_on_cue, 2);
  fclose(fopen("up", "w"));
  step_on_cue((void*)3);
  const pthread_t late = start_thread(step_on_cue, 4);
  start_child(step_on_cue, 5);
  pthread_join(early, NULL);
  pthread_join(late, NULL);
  wait_for_children();
}

static _Atomic long born;

static int may_bear(void) {
  usleep(5000);
  return born < 200 && access("go", F_OK) != 0;
}

static void* bear_next(void* number) {
  const pthread_t next = may_bear() ? start_thread(bear_next, born++) : 0;
  step_on_cue(number);
  if (next != 0) pthread_join(next, NULL);
  return NULL;
}

// While the tracer attaches, threads are born to the oldest and to the youngest.
static void chain(void) {
  pthread_t threads[201];
  int count = 0;
  threads[count++] = start_thread(bear_next, born++);
  while (may_bear()) threads[count++] = start_thread(step_on_cue, born++);
  while (count != 0) pthread_join(threads[--count], NULL);
  printf("%ld\n", born);
}

static int plays(char** words, const char* scene) { return strcmp(words[1], scene) == 0; }

int main(int count, char** words) {
  const long number = count > 2 ? atol(words[2]) : 0;
  if (plays(words, "echo")) {
    for (int byte; (byte = getchar()) != EOF;) fputc(byte, stderr);
    for (long index = 0; index < 3; ++index) step(index, "echo");
    return number;
  }
  if (plays(words, "flood")) {
    fclose(fopen("up", "w"));
    wait_for("go");
    for (long index = 0; index < number; ++index) step(index, "flood");
  }
  for (long index = 0; plays(words, "forever"); ++index) {
    caller(index);
    in_library(number);
    usleep(10000);
  }
  if (plays(words, "library")) in_library(number);
  if (plays(words, "dlopen")) {
    ((int (*)(int))dlsym(dlopen("./libplugin.so", RTLD_NOW), "in_library"))(number);
  }
  if (plays(words, "marker") && scene_cue_semaphore != 0) DTRACE_PROBE1(scene, cue, number);
  if (plays(words, "deep")) caller(number);
  if (plays(words, "crash")) abort();
  if (plays(words, "family")) family();
  if (plays(words, "chain")) chain();
  if (plays(words, "rally")) {
    const pthread_t other = start_thread(play, 1);
    play(0);
    pthread_join(other, NULL);
  }
  if (plays(words, "siblings")) raise_siblings(NULL);
  if (plays(words, "cousins")) {
    start_child(raise_siblings, 300000);  // the tracer must have heard of this child
    wait_for_children();
  }
  return 0;
}
