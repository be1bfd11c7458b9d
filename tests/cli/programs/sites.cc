volatile int sink;
#define KEEP __attribute__((noinline))

namespace shop {
struct Till {
  int cash;
  KEEP explicit Till(int start) : cash(start) { sink = 1; } // @constructor
  KEEP int get(int n) { return cash + n + sink; } // @get_int
  KEEP int get(const char* text, unsigned long at) const { return text[at] + sink; } // @get_text
  KEEP int operator+(int n) { return cash * n + sink; } // @plus
  KEEP int operator()(int n) { return cash - n + sink; } // @call
};
template <typename T>
KEEP T twin(T value) { return value + value + sink; } // @twin
}  // namespace shop

namespace {
KEEP int hidden(int n) { return n * sink; } // @hidden
}  // namespace

KEEP int get(long n) { return n ^ sink; } // @get_long

int main(int argc, char** argv) {
  shop::Till till(argc);
  return till.get(argc) + till.get(*argv, argc) + (till + argc) + till(argc) + shop::twin(argc) +
         shop::twin<unsigned long>(argc) + hidden(argc) + get(argc);
}
