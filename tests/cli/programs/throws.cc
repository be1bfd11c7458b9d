// An exception that passes a destructor on its way.
volatile int seed = 1;

struct Guard {
  ~Guard() { seed = 0; }
};

__attribute__((noinline)) void fail() {
  if (seed) throw 7;
}

__attribute__((noinline)) void guarded() {
  Guard guard;
  fail();
}

int main() {
  try {
    guarded();
  } catch (int) {
    return seed;
  }
  return 1;
}
