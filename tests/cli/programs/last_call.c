#include <stdlib.h>

// The call is the last instruction, so its return address lies outside the function.
void quit(void) {
  abort();  // @abort
}

int main(void) { return 0; }
