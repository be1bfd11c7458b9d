#include "include/mark.h"

// Once the linker has moved it to address 0, this function spans all the live code of a PIE.
void never_called(void) {
  __asm__ volatile(".fill 0x8000, 1, 0x90");
  __asm__ volatile(".fill 0x8000, 1, 0x90");
}

OUT_OF_LINE int survivor(int value) {
  MARK(1);  // @mark
  return value + 1;
}

int main(int argc, char** argv) {
  MARK(2);  // @mark
  return survivor(argc);
}
