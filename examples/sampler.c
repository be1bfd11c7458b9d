// A sampling profiler for x86-64. It stops a command's main thread every millisecond, and prints
// the stacks in folded form, for a flame graph. It needs no root.
//
//   cc sampler.c -ldverg -o sampler && ./sampler COMMAND [ARGUMENT...]
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include <dverg/dverg.h>
#include <search.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct Tally {
  char* stack;
  long samples;
};

static dverg_cache* cache;
static dverg_space* space;
static dverg_unwinder* unwinder;
static void* tallies;  // a tree, by stack

static void fail(const char* message) {
  fprintf(stderr, "sampler: %s\n", message);
  exit(1);
}

static void check(dverg_error* error) {
  if (error) fail(dverg_error_message(error));
}

// Prints the function at an address, then those that are inlined there.
static void print_functions(FILE* out, uint64_t instruction) {
  dverg_module* module;
  uint64_t address;
  dverg_frame frames[64];
  size_t count = 0;
  dverg_locations* locations = NULL;
  check(dverg_space_locate(space, instruction, &module, &address));
  if (module) {
    dverg_cursor start = {0};
    check(dverg_symbolize(module, &address, 1, NULL, 0, &locations));
    check(dverg_locations_frames(locations, &start, frames, sizeof *frames, 64, &count));
  }
  if (count == 0) fputs(";[unknown]", out);
  while (count--)
    fprintf(out, ";%.*s", (int)frames[count].function.size, frames[count].function.data);
  dverg_locations_free(locations);
  dverg_module_free(module);
}

static int by_stack(const void* one, const void* other) {
  return strcmp(((const struct Tally*)one)->stack, ((const struct Tally*)other)->stack);
}

static void count_stack(const dverg_stack_frame* frames, size_t count, uint32_t end) {
  struct Tally* fresh = calloc(1, sizeof *fresh);
  size_t size;
  FILE* out = fresh ? open_memstream(&fresh->stack, &size) : NULL;
  if (!out) fail("out of memory");
  fputs(end == DVERG_END_ROOT ? "all" : "all;[truncated]", out);
  while (count--) print_functions(out, frames[count].address - frames[count].is_return_address);
  struct Tally** known =
      fclose(out) == 0 ? (struct Tally**)tsearch(fresh, &tallies, by_stack) : NULL;
  if (!known) fail("out of memory");
  if ((*known)->samples++ == 0) return;
  free(fresh->stack);
  free(fresh);
}

static bool read_mappings(pid_t pid) {
  dverg_space_free(space);  // the cache keeps its modules
  dverg_error_free(dverg_space_of_process(cache, pid, &space));
  return space != NULL;  // or else it is exiting
}

static void sample(pid_t pid) {
  static char stack[1 << 16];
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, pid, NULL, &r) != 0) return;
  const struct iovec copy = {stack, sizeof stack};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's address.
  const struct iovec original = {(void*)r.rsp, sizeof stack};
  const ssize_t copied = process_vm_readv(pid, &copy, 1, &original, 1, 0);
  const dverg_thread thread = {
      .registers = {(1 << 17) - 1,
                    {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10,
                     r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}},
      .architecture = DVERG_X86_64,
      .stack_address = r.rsp};
  dverg_stack_frame frames[512];
  size_t count;
  uint32_t end = DVERG_END_NOT_RECORDED;
  // If a walk stops short, the program may have mapped new code.
  for (int attempt = 0; attempt < 2 && end != DVERG_END_ROOT; ++attempt) {
    if ((attempt > 0 || !space) && !read_mappings(pid)) return;
    check(dverg_unwind(unwinder, space, &thread, sizeof thread, stack, copied > 0 ? copied : 0,
                       frames, sizeof *frames, 512, &count, &end));
  }
  count_stack(frames, count, end);
}

static void print_tally(const void* node, VISIT visit, int depth) {
  const struct Tally* tally = *(struct Tally* const*)node;
  if (visit == postorder || visit == leaf) printf("%s %ld\n", tally->stack, tally->samples);
  (void)depth;
}

int main(int argc, char** argv) {
  pid_t pid;
  int status;
  if (argc < 2) fail("usage: sampler COMMAND [ARGUMENT...]");
  check(dverg_cache_new(NULL, 0, &cache));
  check(dverg_unwinder_new(&unwinder));
  if (posix_spawnp(&pid, argv[1], NULL, NULL, argv + 1, environ) != 0)
    fail("cannot start the command");
  if (ptrace(PTRACE_SEIZE, pid, NULL, NULL) != 0) fail("cannot trace the command");
  for (;;) {
    usleep(1000);
    // Interrupting a command that is stopped already would stop it again before it can run.
    pid_t changed = waitpid(pid, &status, WNOHANG);
    if (changed == 0) {
      ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
      changed = waitpid(pid, &status, 0);
    }
    if (changed != pid || !WIFSTOPPED(status)) break;
    const bool is_ours = status >> 16 == PTRACE_EVENT_STOP;  // or else a signal, to pass on
    if (is_ours) sample(pid);
    ptrace(PTRACE_CONT, pid, NULL, is_ours ? 0L : (long)WSTOPSIG(status));
  }
  twalk(tallies, print_tally);
  return 0;
}
