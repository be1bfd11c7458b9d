#include <stdlib.h>

namespace pantry {

inline __attribute__((always_inline)) int peek(const volatile int* jar) {
  return *jar;  // @read
}

__attribute__((noinline)) int taste(int* jar) {
  free(jar);         // @free
  return peek(jar);  // @peek
}

}  // namespace pantry

int main() {
  return pantry::taste(static_cast<int*>(malloc(sizeof(int)))) + 1;  // @taste
}
