// Each function is called once, with values that test_probe_definitions.py knows.
#include <sys/sdt.h>

#define KEPT __attribute__((noinline, weak))
#ifndef __clang__
#undef KEPT
#define KEPT __attribute__((noipa))
#endif

struct node {
  long id;
  struct node* next;
  const char* label;
  char tag[8];
  struct {
    union {
      short small;
      long large;
    };
  };
};
struct flags {
  unsigned low : 3, middle : 7, high : 20;
  int negative : 2;
};
struct __attribute__((packed)) straddle {
  unsigned char lead : 7;
  unsigned long wide : 60;
};
struct pair {
  long first, second;
};
struct halves {
  unsigned low, high;
};
struct big {
  long words[4];
};

int counter = 41;
long zeroed;
int grid[3][4] = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, -23}};
const char* greeting = "hello";
__thread int per_thread = 5;
struct straddle straddling;
__attribute__((section(".probes"))) unsigned short shop_sale_semaphore;

KEPT void use(long value) { zeroed += value & 0; }
KEPT void tick(void) { use(0); }

KEPT long walk(struct node* node, signed char depth, int* count) {
  return node->id + depth + *count;
}

KEPT unsigned bits(struct flags* flags) { return flags->low; }

KEPT long by_value(struct pair pair, struct halves halves) {
  return pair.first + pair.second + halves.high + halves.low;
}

KEPT double mixed(int before, double real, unsigned short after) { return before + real + after; }

KEPT long many(long a, long b, long c, long d, long e, long f, int g) {
  return a + b + c + d + e + f + g;
}

KEPT long computed(long i, struct node* n) {
  long j = i + 16;
  long t = i * 3;
  struct node** pp = &n->next;
  tick();  // @computed
  return i + n->id + (j - t + (long)pp) * 0;
}

KEPT int shadow(int v) {
  use(v);
  {
    int v = counter + 1;
    use(v);  // @inner
    return v;
  }
}

KEPT void spent(long early) {
  use(early);
  tick();  // @spent
  tick();
}

static inline __attribute__((always_inline)) void scale(long factor) { use(factor); }

KEPT void scale_all(long given) {
  scale(given);
  scale(-9);
  scale(given * given);
  tick();
}

static __attribute__((noinline)) int cloned(int* pointer, int step) {
  use((long)pointer);
  return pointer[0] + pointer[step];
}

KEPT struct pair make_pair(void) { return (struct pair){-7, 8}; }
KEPT struct big make_big(void) { return (struct big){{1, 2, 3, 4}}; }
KEPT struct node* next_of(struct node* node) { return node->next; }
KEPT int count_words(char** words) { return words[0] != 0; }

KEPT void sell(int amount, const char* item) {
  if (shop_sale_semaphore) STAP_PROBE4(shop, sale, amount, item, -3, counter);
}

int main(int argc, char** argv) {
  struct node tail = {.id = 2, .label = "tail", .tag = "end", .small = -4};
  struct node head = {.id = 1, .next = &tail, .label = "head", .tag = "start"};
  struct flags flags = {5, 99, 70000, -1};
  char* words[] = {"one", "two"};
  int count = 6;
  walk(&head, -3, &count);
  bits(&flags);
  by_value((struct pair){100, -200}, (struct halves){3, 4000000000});
  mixed(-1, 1.5, 65535);
  many(1, 2, 3, 4, 5, 6, -7);
  computed(1000, &head);
  shadow(7);
  spent(77);
  scale_all(12);
  use(cloned(grid[1], argc) + cloned(grid[1], argc + 1));
  use(make_pair().first + make_big().words[0] + next_of(&head)->id + count_words(words));
  sell(-12, "tea");
  return per_thread - 5;
}
