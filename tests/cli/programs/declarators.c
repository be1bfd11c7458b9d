// What is awkward to declare in C.
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

typedef enum { off, on } switch_t;
typedef struct { int x, y; } point_t, *point_ptr;
typedef float floats4 __attribute__((vector_size(16)));
typedef char chars32 __attribute__((vector_size(32)));
typedef long long loose_t __attribute__((aligned(2)));
typedef int strict_t __attribute__((aligned(32)));
typedef struct node node_t;
enum { never_used = 7 };
enum __attribute__((packed)) byte { byte_top = 255 };
enum __attribute__((packed)) half { half_low = -129 };
enum __attribute__((mode(HI))) roomy { roomy_low = -1 };
enum __attribute__((mode(DI))) roomier { roomier_one = 1 };
enum word { word_top = 0xffffffff };
enum wide { wide_top = 0xffffffffffffffff };
enum deep { deep_low = -0x7fffffffffffffff - 1 };
struct declared;

struct node {
  node_t* next;
  struct declared* hidden;
  int (*(*table)[3])(struct declared*, const char* restrict, ...);
  void (*(*signal)(int, void (*)(int)))(int);
  const volatile short* const grid[2][3];
  struct { char inner; } *behind, beside;
  enum { left, right } first, second;
  enum { only } once;
  switch_t state : 1;
  _Bool flag : 1;
  char none[0];
  point_ptr corner;
};

struct scalars {
  char a; floats4 vector;
  char b; chars32 long_vector;
  char c; _Complex double wave;
  char d; _Complex long double long_wave;
  char e; _Atomic long long counter;
  char f; int* _Atomic pointers[2];
  char g; _Atomic point_t place;
  char h; loose_t loose;
  char i; strict_t strict;
  char j; va_list arguments;
  char k; max_align_t widest;
#ifdef __SIZEOF_INT128__
  char l; __int128_t huge;
  unsigned __int128 bits : 100;
#endif
  enum byte m; enum half n; enum roomy o; enum roomier p; enum word q; enum wide r; enum deep s;
  FILE* file;
  long rest[];
};

int main(void) { return 0; }
