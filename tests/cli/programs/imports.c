#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  puts(argv[0]);
  if (getenv(argv[1])) abort();
  return rand();
}
