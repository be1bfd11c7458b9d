// Each function is called once, with values that test_probe_definitions.py knows.
#ifdef __clang__
#define KEPT __attribute__((noinline, used))
#else
#define KEPT __attribute__((noipa))
#endif

volatile long sink;

namespace ns {

class Base {
 public:
  long inherited = 11;
};

class Derived : public Base {
 public:
  KEPT long get(int& index) { return sink = own + inherited + index; }
  KEPT long get(const char* key) { return sink = own + *key; }
  KEPT int& place() { return sink = 1, own; }

 private:
  int own = -22;
};

template <typename T>
KEPT T twice(T value) {
  return sink = value + value;
}

}  // namespace ns

int main() {
  ns::Derived derived;
  int index = 3;
  derived.get(index);
  derived.get("key");
  sink = derived.place();
  ns::twice(-5);
  ns::twice(6L);
}
