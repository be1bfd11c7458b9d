// Each `look` call is a place where the test reads variables. The values are their own proof.
#include <stdlib.h>

#define KEEP __attribute__((noinline))
KEEP void look(const void *what) { __asm__ volatile("" : : "r"(what) : "memory"); }

typedef struct node node_t;
struct node {
  int key;
  union {
    long weight;
    struct { short low, high; };
  };
  unsigned small : 3;
  int negative : 5;
  int grid[3][4];
  node_t *next;
  void *opaque;
  int tail[];
};
struct __attribute__((packed)) tight { char first; unsigned skip : 3; long wide : 40; };
struct pair { long left, right; };
struct old_style { int count; int items[1]; };
struct hidden;
struct twofold;

struct node last = {.key = 7, .grid = {{0}, {0, 0, 612}}};
struct pair pairs[3] = {{1, 2}, {3, 4}, {5, 6}};
struct tight tight = {1, 2, -5000000000};
int shadowed = 100;
static int own = 11;
extern int elsewhere;
extern int from_assembly;
extern struct hidden first_hidden;
struct hidden *secret = &first_hidden;
extern struct twofold first_twofold;
struct twofold *unclear = &first_twofold;
__asm__(".data\n.globl from_assembly\n.balign 4\nfrom_assembly: .long 77\n.text");

KEEP long walk(node_t *node, struct old_style *old, int shadowed) {
  look(node);  // @walk
  {
    int shadowed = 300;
    look(&shadowed);  // @inner
  }
  look(&own);
  return node->key + old->count + shadowed + elsewhere + from_assembly + !secret + !unclear;
}

KEEP long split(struct pair both) {
  look(0);  // @split
  return both.left * both.right;
}

KEEP int varying(int rows) {
  int table[rows][rows];
  table[0][1] = 9;
  look(table);  // @varying
  return table[0][1];
}

static inline __attribute__((always_inline)) long through(const struct pair *pointer) {
  look(0);  // @through
  return pointer->left + pointer->right;
}

KEEP long lend(long seed) {
  struct pair lent = {seed, 55};
  return through(&lent) * seed;
}

int main(int count, char **words) {
  node_t *node = calloc(1, sizeof *node + 4 * sizeof(int));
  struct old_style *old = calloc(8, sizeof(int));
  *node = (node_t){.key = 41, .weight = 0x20001, .small = 5, .negative = -3, .next = &last};
  node->grid[2][3] = 23;
  node->tail[2] = 19;
  ((int *)old)[4] = 33;
  look(words);
  walk(node, old, 199 + count);
  split((struct pair){20 + count, 21 + count});
  varying(2 + count);
  return lend(43 + count) == 0;
}
