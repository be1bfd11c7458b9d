#include <stdlib.h>

#include "include/mark.h"

__attribute__((cold)) void give_up(int code);

static INLINED void fail(int code) {
  give_up(code);
  MARK(1);  // @mark
}

OUT_OF_LINE int check(int value) {
  if (value > 100) fail(value);  // @fail
  MARK(2);                       // @mark
  return value;
}

OUT_OF_LINE void give_up(int code) { srand(code); }

int main(int argc, char** argv) { return check(argc); }
