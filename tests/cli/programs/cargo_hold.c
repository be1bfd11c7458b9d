// Prints "TYPE|MEMBER|OFFSET" and "TYPE||SIZE", as the compiler has them.
#include <stddef.h>
#include <stdio.h>

enum mask { low = 1, top = 0x80000001u };
enum wide { small = -2, vast = 1ll << 40 };
typedef float lanes __attribute__((vector_size(16)));

struct crate {
  char mark;
  unsigned fragile : 1, floor : 5;
  _Atomic int count;
  union {
    short halves[2][3];
    double whole;
  };
  lanes speed;
  enum mask mask;
  enum wide wide;
  struct crate* next;
  int (*weigh)(const char*, ...);
  char rest[];
};
struct __attribute__((packed)) tight {
  char first;
  long second;
};
struct ocean {
  char shore;
  char water[(1ul << 32) + 5];
  int beyond;
};

struct crate crate;
struct tight tight;
struct ocean* ocean;

#define SIZE(type) printf(#type "||%zu\n", sizeof(type))
#define OFFSET(type, member) printf(#type "|" #member "|%zu\n", offsetof(type, member))

int main(void) {
  SIZE(struct crate), SIZE(struct tight), SIZE(struct ocean), SIZE(lanes);
  OFFSET(struct crate, count), OFFSET(struct crate, halves), OFFSET(struct crate, speed);
  OFFSET(struct crate, wide), OFFSET(struct crate, weigh), OFFSET(struct crate, rest);
  OFFSET(struct tight, second), OFFSET(struct ocean, beyond);
}
