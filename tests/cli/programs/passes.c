// Each tag says how often its line runs. A `for` runs once, however often it loops.
volatile int sink;
volatile int seven = 7;
#define KEPT __attribute__((noinline))

static inline __attribute__((always_inline)) void put(int n) {
  sink = n; // @put 19
}

KEPT void far(int n) { sink = n; }

#define PICK(n) do { put(n); if (seven > (n)) far(1); else far(sink); put((n) + 1); } while (0)

KEPT int counted(int count) { // @counted 2
  int total = seven; // @counted_first 2
  for (int i = 0; i < count; ++i) { // @for 2
    sink = total; // @for_body 18
    total += seven * i; // @for_second 18
  }
  return total; // @counted_return 2
}

KEPT void unrolled(void) {
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    sink = i; // @unrolled 3
    far(seven); // @unrolled_second 3
  }
}

KEPT void one_line_unrolled(void) {
#pragma GCC unroll 3
  for (int i = 0; i < 3; ++i) {
    sink = i; // @alone 3
  }
}

KEPT void inlined_in_loop(int count) {
  for (int i = 0; i < count; ++i) {
    put(i); // @call_in_loop 11
  }
}

KEPT void macro(int n) {
  PICK(n); // @macro 4
}

KEPT int tails(int n) {
  if (n & 1) { // @if 4
    far(n); // @odd 1
  } else {
    sink = seven; // @even 3
  }
  sink = n; // @tail 4
  return n; // @tails_return 4
}

KEPT void label(int n) {
  int unused;
  if (n > 2) goto out;
  far(n); // @before_label 1
  unused = n + 1; // @no_code 1
  (void)unused;
out:
  sink = 0; // @after_label 4
}

KEPT void head(volatile int *n) { // @head 1
  do {
    sink = 1; // @head_body 7
  } while (--*n);
}

KEPT void before_loop(int n) {
  sink = 2;
  int left = n; // @loop_start 1
  do {
    sink = left; // @do_body 7
  } while (--left);
}

KEPT void nested(int n) {
  for (int i = 0; i < n; ++i) { // @outer 1
    for (int j = 0; j < i; ++j) { // @inner 7
      if (j & 1) // @nested_if 21
        far(j); // @nested_odd 9
    }
  }
}

KEPT int wrapped(int n) {
  int sum = seven + // @wrapped 1
            sink +
            n * seven;
  far(sum > 3 && seven ? seven : sink); // @condition 1
  switch (n) { // @switch 1
    case 1: far(4); break;
    case 2: sink = 5; break;
    case 3: far(6); sink = 1; break;
    case 7: sink = 8; far(sum); break; // @case 1
    case 5: sink = 9; sink = 2; break;
  }
  return sum;
}

int main(void) {
  counted(seven);
  counted(seven + 4);
  unrolled();
  one_line_unrolled();
  inlined_in_loop(seven + 4);
  for (int n = seven - 2; n < seven + 2; ++n) macro(n);
  tails(seven), tails(seven + 1), tails(seven + 3), tails(seven + 5);
  label(seven - 7), label(seven), label(seven), label(seven);
  volatile int left = seven;
  head(&left);
  before_loop(seven);
  nested(seven);
  wrapped(seven);
  return 0;
}
