#include "include/mark.h"

OUT_OF_LINE int castor(int value) {
  MARK(1);  // @castor
  return value * 7;
}

OUT_OF_LINE int pollux(int value) {
  MARK(1);  // @pollux
  return value * 7;
}

int main(int argc, char** argv) { return castor(argc) + pollux(argc + 1); }
