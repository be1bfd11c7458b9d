#include "mark.h"

static INLINED int clamp(int value, int limit) {
  MARK(1);  // @mark
  return value > limit ? limit : value;
}

static INLINED int scale(int value) {
  for (int step = 0; step < value; ++step) {
    int doubled = value * 2;
    value = clamp(doubled, 1000) - step;  // @clamp
  }
  return value;
}
