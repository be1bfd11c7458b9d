void store(int* to, int value);

static volatile int sink;

static __attribute__((noipa)) void step(int* to) {
  store(to, 7);  // @twin_step
  sink = 1;
}

int twin(int* to) {
  step(to);  // @twin
  return sink;
}
