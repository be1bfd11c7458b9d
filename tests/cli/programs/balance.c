#include "include/scale.h"

OUT_OF_LINE int balance(int left, int right) {
  int heavier = clamp(left, right);  // @first
  MARK(4);                           // @mark
  return clamp(heavier * 3, left);   // @second
}
