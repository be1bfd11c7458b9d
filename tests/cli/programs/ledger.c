// Each function touches the fields that its name says, in ways that no compiler can change.
#define KEEP __attribute__((noinline))

struct common {
  union {
    unsigned pair;
    struct {
      unsigned short low, high;
    };
  };
  unsigned char common_state;
};

typedef struct account {
  long id;
  struct common common;
  struct {
    long hits, misses;
  } stats;
  struct account* next;
  long* history;
  struct {
    int key, value;
  } slots[4];
} account_t;

struct bank {
  long serial;
  account_t first;
};

struct other {
  long code;
};

union either {
  struct common common;
  double real;
};

long total;

KEEP long read_id(account_t* a) { return a->id; }  // @read_id
KEEP void write_id(account_t* a) { a->id = 7; }
KEEP long read_held_id(struct bank* b) { return b->first.id; }
KEEP long read_serial(struct bank* b) { return b->serial; }
KEEP long read_code(struct other* o) { return o->code + 1; }
KEEP long read_next_hits(account_t* a) { return a->next->stats.hits; }
KEEP long read_history(account_t* a) { return *a->history; }
KEEP unsigned read_pair(account_t* a) { return a->common.pair; }
KEEP unsigned read_low(account_t* a) { return a->common.low; }
KEEP unsigned read_high(account_t* a) { return a->common.high; }
KEEP int read_any_value(account_t* a, long i) { return a->slots[i].value; }
KEEP int read_third_value(account_t* a) { return a->slots[2].value; }
KEEP int read_third_key(account_t* a) { return a->slots[2].key; }
KEEP double read_real(union either* e, double x) { return x * e->real; }
KEEP void add(long n) { total += n; }

// One store of 16 bytes, over the end of `stats` and the field after it.
KEEP void write_wide(account_t* a) { __asm__("movups %%xmm0, 24(%0)" : : "r"(a) : "memory"); }

static inline __attribute__((always_inline)) long only_inlined(volatile struct bank* b) {
  return b->first.stats.misses;
}
KEEP long caller(volatile struct bank* b) {
  long before = b->serial;
  add(before);
  return only_inlined(b);
}

// It has only a symbol, and calls a function that returns a struct.
KEEP struct other make_other(void) { return (struct other){total}; }
__asm__(
    ".pushsection .text.bare, \"ax\"\n.type bare, @function\n"
    "bare: mov 8(%rdi), %rax\ncall make_other\nret\n.size bare, . - bare\n.popsection");

int main(void) { return 0; }
