// Labelled instructions, for recordings that are written and not made. It is never run.
struct job {
  long id;
  long due;
  struct job *next;
  char text[104];
  unsigned state : 3;
  union {
    int code;
    float share;
  };
  void (*finish)(struct job *, int);
  char tail[];
};

struct __attribute__((packed)) wire {
  char kind;
  char body[100];
  long sum;
};

long total;

void straight(struct job *job) {
  __asm__ volatile(
      "load_id: mov (%0), %%rax\n"
      "load_due: mov 8(%0), %%rcx\n"
      "store_due: mov %%rax, 8(%0)\n"
      "add_one: add $1, %%rax\n"
      "compare: cmp %%rax, (%0)\n"
      "branch: je 1f\n"
      "not_taken: push %%rax\n"
      "pushed: pop %%rax\n"
      "1: call main\n"
      "returned: add %%rax, total(%%rip)\n"
      "summed: nop\n"
      :
      : "D"(job)
      : "rax", "rcx", "memory");
}

void joined(struct job *job, long which) {
  __asm__ volatile(
      "test %1, %1\n"
      "je 1f\n"
      "mov %1, %%rax\n"
      "in_loop_way: mov (%0), %%rax\n"
      "1: nop\n"
      "in_other_way: mov 8(%0), %%rax\n"
      "join: nop\n"
      "in_loop: testq $1, 16(%0)\n"
      "jne join\n"
      :
      : "D"(job), "S"(which)
      : "rax", "memory");
}

void cleared(struct job *job) {
  char *text = job->text;
  long count = sizeof job->text;
  __asm__ volatile("repeated: rep stosb" : "+D"(text), "+c"(count) : "a"(0) : "memory");
}

void finished(struct job *job, struct wire *wire) {
  __asm__ volatile(
      "load_finish: mov 136(%0), %%rax\n"
      "jmp 1f\n"
      "1: load_kind: movzbl (%1), %%eax\n"
      "load_sum: mov 101(%1), %%rax\n"
      :
      : "D"(job), "S"(wire)
      : "rax", "memory");
}

int main(void) { return 0; }
