// Every kind of name here has a run of Z, which a test replaces in the compiled file.
#include <sys/sdt.h>

#define NAME(word) word##_ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ

enum NAME(mood) { NAME(calm), NAME(cross) };
typedef long NAME(count);
union NAME(either) {
  int NAME(whole);
  float NAME(part);
};
struct NAME(record) {
  char NAME(flag);
  NAME(count) NAME(total);
  enum NAME(mood) NAME(state);
  union NAME(either) NAME(choice);
  const char* NAME(text);
  unsigned NAME(bits) : 3;
};

__attribute__((section("section_ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ"))) struct NAME(
    record) NAME(global) = {.NAME(text) = "ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ"};

static inline __attribute__((always_inline)) void NAME(inlined)(struct NAME(record) * NAME(inner)) {
  NAME(inner)->NAME(total) += 1;  // ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ
}

void NAME(work)(struct NAME(record) * NAME(pointer), struct NAME(record) NAME(copy)) {
  enum NAME(mood) NAME(local) = NAME(copy).NAME(state);
  STAP_PROBE1(NAME(provider), NAME(marker), NAME(local));
  NAME(inlined)(NAME(pointer));  // ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ
}

// Without arguments, it crashes.
int main(int count, char** words) { NAME(work)(count > 1 ? &NAME(global) : 0, NAME(global)); }
