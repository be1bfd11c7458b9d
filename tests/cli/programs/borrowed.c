#include "include/mark.h"

int borrowed(int value) {
  MARK(1);  // @mark
  return value * 5;
}
