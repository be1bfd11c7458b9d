// Each function is called with values that test_trace_values.py knows.
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __clang__
#define KEPT __attribute__((noinline, weak))
#else
#define KEPT __attribute__((noipa))
#endif

enum color { RED, GREEN, BLUE, BELOW = -1 };
enum mode { READ = 1, WRITE = 2, RUN = 4 };
enum { LIMIT = 3 } limit;
struct point {
  int x, y;
};
struct all {
  __int128 huge;
  unsigned long largest;
  bool yes;
  char letter;
  unsigned char byte;
  enum color color, below, unnamed;
  enum mode mode;
  float single;
  double real;
  long double wide;
  int minus : 5;
  char full[4];
  const char* none;
  struct point corners[2];
  union {
    int number;
    unsigned char bytes[4];
  };
};
struct link {
  long value;
  struct link* next;
  const char* name;
};

volatile long sink;
int many[100];
char long_text[6000];

KEPT void use(long value) { sink = value; }
KEPT void tick(void) { sink = 0; }
KEPT void show(struct all* all) { use(all->yes); }
KEPT void follow(struct link* link) { use((long)link); }
KEPT void straddle(struct point* point) { use((long)point); }
KEPT void say(const char* first, const char* second) { use(first - second); }
KEPT void paint(int index, enum color color, const char* name) { use(index + color + *name); }

// When it is optimized, `depth` is left only as an entry value after the call.
KEPT void descend(long depth) {
  if (depth > 0) descend(depth - 1);
  tick();  // @unwound
  tick();
}

KEPT void pong(long turn);
KEPT void ping(long turn) {
  use(turn);
  tick();  // @bounced
  pong(sink);
}
long turns;
KEPT void pong(long turn) {
  if (++turns < 3) ping(turn + (10 * turns));
}

// When it is optimized, the loop jumps to the first instruction, with `start` overwritten.
KEPT void spin(long start) {
  __asm__ volatile("1: inc %%rdi; decq %0; jg 1b" : "+m"(turns) : : "rdi", "cc");
  sink = 1;  // @spun
}

int main(void) {
  struct all all = {-((__int128)1 << 100),
                    -1UL,
                    true,
                    'q',
                    200,
                    BLUE,
                    BELOW,
                    9,
                    READ | RUN,
                    0.1F,
                    -2.5e300,
                    1.25L,
                    -7,
                    {'f', 'u', 'l', 'l'},
                    0,
                    {{1, 2}, {3, -4}},
                    {258}};
  show(&all);

  char* pages = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* edge = pages + 2 * 4096;
  munmap(edge, 4096);
  struct link last = {7, 0, "last"};
  struct link good = {6, &last, "good"};
  struct link dangling = {5, (struct link*)edge, edge};
  follow(&good);
  follow(&last);
  follow(&dangling);
  follow(0);
  follow((struct link*)pages);
  ((long*)edge)[-1] = 9;
  follow((struct link*)(edge - 8));

  straddle((struct point*)(edge - 4096 - 4));

  memset(long_text, 'a', sizeof long_text - 1);
  say(long_text + sizeof long_text - 1001, "tab\t\"\xff\xc3\xa9");
  say("short", long_text);

  for (int index = 0; index < 6; ++index) paint(index, index % 3, index % 2 ? "odd" : "even");
  descend(2);
  ping(5);
  spin(40);
}
