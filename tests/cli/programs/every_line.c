/* Traced at every line; see support/line_truth.py for the rules that this source keeps. */
#include <stdbool.h>
#include <stdint.h>

#define APART __attribute__((noinline))

enum colour { red, green = 5, blue = -2 };
struct pair { long left, right; };
struct small { int low, high; };
struct flags { unsigned ready : 1; int level : 5; unsigned count : 10; long wide : 40; };
struct node { int key; struct node *next; };

volatile int zero;
volatile long sink;
int numbers[12] = {3, -1, 4, -1, 5, 9, -2, 6};
struct node nodes[4] = {{11, &nodes[1]}, {22, &nodes[2]}, {33, 0}};

APART long opaque(long value) {
  return value + zero;
}

APART void consume(long value) {
  sink = value;
}

APART long widths(signed char tiny, unsigned short half, int whole, uint64_t big, bool truth) {
  int sum = tiny + half;
  long product = (long)whole * 3;
  unsigned char cut = big >> 8;
  consume(sum);
  consume(product + cut);
  const int fixed = -42;
  consume(truth ? fixed : whole);
  return sum - product;
}

APART long many(long a, long b, long c, long d, long e, long f, long g, int h) {
  long ab = opaque(a + b);
  long cd = opaque(c - d);
  long ef = opaque(e * f);
  long gh = opaque(g ^ h);
  consume(ab + cd);
  consume(ef + gh);
  consume(a + b + c + d);
  return ab + cd + ef + gh + e + f + g + h;
}

APART long loops(const int *items, int count) {
  long total = 0;
  for (int i = 0; i < count; ++i) {
    int item = items[i];
    if (item < 0)
      continue;
    total += opaque(item);
    consume(total);
  }
  int left = count;
  while (left > 2) {
    consume(left);
    left -= opaque(3);
  }
  return total + left;
}

APART int walk(const struct node *first) {
  int keys = 0;
  for (const struct node *at = first; at; at = at->next) {
    const int *key = &at->key;
    consume(*key);
    keys += at->key;
  }
  return keys;
}

APART long recurse(int depth, long carried) {
  if (depth == 0)
    return opaque(carried);
  long mine = carried * 2 + depth;
  long below = recurse(depth - 1, mine);
  consume(below);
  return below - mine;
}

static inline long twice(long once) {
  long doubled = once * 2;
  consume(doubled);
  return doubled;
}

static inline long nested(const long *source, int offset) {
  long moved = *source + offset;
  long result = twice(moved);
  consume(result + 1);
  return result;
}

APART long inlines(long start) {
  long first = nested(&start, 5);
  long second = nested(&first, -70);
  consume(second);
  return first + second;
}

APART long tail_end(long last, int steps) {
  consume(last);
  consume(steps);
  return opaque(8);
}

APART long tail_start(long given) {
  long changed = opaque(given) + 100;
  return tail_end(changed, 2);
}

APART int shadows(int value) {
  consume(value);
  {
    int value = opaque(200);
    consume(value);
    if (value > zero) {
      long value = opaque(300);
      consume(value);
    }
    consume(value + 1);
  }
  consume(value + 2);
  {
    int value = 400;
    sink = value;
  }
  sink = value;
  return value;
}

APART long shadows_late(long value, long other) {
  {
    consume(value);
    long value = other * 3;
    long unspent = value + 1;
    other += value;
    (void)unspent;
  }
  long after = value + other;
  consume(after);
  for (int i = 0; i <= zero; ++i) {
    long value = opaque(after);
    long copy = value;
    other ^= copy;
  }
  after += value;
  return after + other;
}

APART struct pair in_registers(struct pair both, struct small packed) {
  struct pair swapped = {both.right, both.left};
  consume(packed.high);
  struct small halves = {packed.high + 1, packed.low - 1};
  consume(halves.low);
  consume(halves.high);
  swapped.left += packed.low;
  consume(swapped.left);
  return swapped;
}

APART long bit_fields(struct flags given, struct flags *shared) {
  int level = given.level;
  consume(level);
  shared->level = -9;
  shared->count += given.count;
  consume(given.wide);
  return shared->level + given.ready;
}

APART long varying(int length) {
  long table[length];  // set 3 lines on
  for (int i = 0; i < length; ++i)
    table[i] = opaque(i + 70);
  long last = table[length - 1];
  consume(table[zero]);
  return last;
}

APART void bump(long *counter) {
  *counter += opaque(1);
}

APART long in_memory(long counter, const char *name) {
  short few[3] = {1, -2, 3};
  consume(few[zero]);
  bump(&counter);
  consume(name[zero]);
  bump(&counter);
  return counter;
}

APART int chooses(enum colour colour, int base) {
  int picked = base;
  switch (colour) {
    case red:
      picked += opaque(1);
      break;
    case green:
      consume(base);
      picked *= 7;
      break;
    default:
      picked = -opaque(base);
  }
  consume(picked);
  return picked;
}

static APART long cloned(const struct pair *only_read, int always, long unused) {
  long scaled = only_read->right * always;
  consume(scaled);
  return scaled + always;
}

int main(void) {
  long seed = opaque(1000);
  consume(widths(zero - 5, zero + 65000, zero - 123456, seed << 50 | 0xabcd, seed > 0));
  consume(many(seed, seed + 1, seed + 2, -seed, seed + 4, seed + 5, seed + 6, zero - 7));
  consume(loops(numbers + zero, zero + 5));
  consume(walk(nodes + zero));
  consume(recurse(zero + 3, seed));
  consume(inlines(seed + 9));
  consume(tail_start(seed + 10));
  consume(shadows(zero + 100));
  consume(shadows_late(seed + 20, seed + 21));
  struct pair both = {seed + 11, seed + 12};
  struct small packed = {zero - 13, zero + 14};
  struct pair back = in_registers(both, packed);
  struct flags flags = {1, zero - 3, 700, -5000000000};
  consume(bit_fields(flags, &flags));
  consume(varying(zero + 3));
  consume(in_memory(seed + 15, &"kettle"[zero]));
  consume(chooses(zero + red, 16));
  consume(chooses(zero + green, 17));
  consume(chooses(zero + blue, 18));
  consume(cloned(&back, 19, seed));
  return 0;
}
