#include <stdio.h>

#include "include/scale.h"

int balance(int left, int right);

int readings[16] = {1, 2, 3};

OUT_OF_LINE int weigh(int grams) {
  MARK(2);              // @mark
  return scale(grams);  // @scale
}

int main(int argc, char** argv) {
  puts(argv[0]);
  MARK(3);  // @mark
  return balance(weigh(argc), readings[argc & 15]);
}
