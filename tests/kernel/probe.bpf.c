// The structs here are laid out wrongly on purpose. Only the kernel's BTF can put that right.
#define SECTION(name) __attribute__((section(name), used))
#define RELOCATED __attribute__((preserve_access_index))

struct task_struct {
  int tgid;
} RELOCATED;
struct kettle {
  int litres;
} RELOCATED;

extern struct task_struct *bpf_task_from_pid(int pid) __attribute__((section(".ksyms")));
extern void bpf_task_release(struct task_struct *task) __attribute__((section(".ksyms")));

static void *(*const bpf_map_lookup_elem)(void *map, const void *key) = (void *)1;

struct seen {
  int child;
  int found_by_kfunc;
  int litres_offset;
};

// An array of one. libbpf gives a program no global variables on a kernel without networking.
struct {
  int (*type)[2];
  int (*max_entries)[1];
  int *key;
  struct seen *value;
} results SECTION(".maps");

SECTION("tp_btf/sched_process_fork")
int on_fork(unsigned long *arguments) {
  const int key = 0;
  struct seen *seen = bpf_map_lookup_elem(&results, &key);
  if (!seen) return 0;
  seen->child = ((struct task_struct *)arguments[1])->tgid;
  struct task_struct *found = bpf_task_from_pid(seen->child);
  if (found) {
    seen->found_by_kfunc = found->tgid;
    bpf_task_release(found);
  }
  seen->litres_offset = __builtin_preserve_field_info(((struct kettle *)0)->litres, 0);
  return 0;
}

char program_license[] SECTION("license") = "Dual MIT/GPL";
