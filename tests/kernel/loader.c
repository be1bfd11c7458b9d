// Runs probe.bpf.o over a fork, and compares what it saw with the truth.
// Usage: loader LITRES_OFFSET
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct bpf_object *object = bpf_object__open("/probe.bpf.o");
  if (argc != 2 || !object || bpf_object__load(object) != 0) return 1;
  if (!bpf_program__attach(bpf_object__next_program(object, NULL))) return 1;

  const pid_t child = fork();
  if (child == 0) _exit(0);

  int key = 0;
  int seen[3];
  const int results = bpf_object__find_map_fd_by_name(object, "results");
  if (bpf_map_lookup_elem(results, &key, seen) != 0) return 1;
  printf("child %d, seen as %d and %d; offset %s, seen as %d\n", child, seen[0], seen[1], argv[1],
         seen[2]);
  return seen[0] == child && seen[1] == child && seen[2] == atoi(argv[1]) ? 0 : 1;
}
