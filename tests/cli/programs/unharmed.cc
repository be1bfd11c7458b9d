// What could hurt a traced program, its kernel or its values. The first argument picks a scene.
#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define KEPT extern "C" __attribute__((noipa))

volatile long sink;
long global = 41;
jmp_buf escape;

KEPT long thrower(long number) {
  if (number == 1) throw number;
  if (number == 2) longjmp(escape, 1);
  return 10 * number;
}
KEPT long passer(long number) { return thrower(number) + 1; }
// When they are optimized, these end in tail calls.
KEPT long relay(long number) { return thrower(number); }
KEPT long second_relay(long number) { return number == 4 ? -4 : relay(number); }
KEPT long importer(const char* text) { return atol(text); }
KEPT long dispatch(long (*function)(long)) { return function(7); }

void leave() {
  for (volatile long number = 0; number < 5; number = number + 1) {
    try {
      if (setjmp(escape) == 0) sink = passer(number);
    } catch (long) {
    }
    try {
      if (setjmp(escape) == 0) sink = second_relay(number);
    } catch (long) {
    }
    sink = thrower(9);
  }
  sink = importer("12") + dispatch(thrower);
}

struct Pair {
  long first, second;
};
KEPT void look(const Pair* pair, const char* text) { sink = (long)pair + (long)text; }

void texts() {
  auto* pages =
      (char*)mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(pages + 2 * 4096, 4096);
  std::memset(pages, 'a', 4094);
  look((Pair*)pages, pages);
  look(new Pair{0, 0}, "short");
  look((Pair*)(pages + 2 * 4096), pages + 2 * 4096);
  look((Pair*)(pages + 4096 + 512), std::strchr("empty", 0));
  look(nullptr, nullptr);
}

KEPT void wait_for(const char* file) {
  std::fclose(std::fopen("up", "w"));
  while (access(file, F_OK) != 0) usleep(20000);
}
KEPT void tick() { sink = 0; }
KEPT void flood() {
  wait_for("go");
  for (int count = 0; count < 2000; ++count) tick();
  std::fclose(std::fopen("flooded", "w"));
  wait_for("again");
}
KEPT void await() { wait_for("go"); }

// When it is optimized, `turn` is left only as an entry value after the call.
KEPT void hold(long turn, void (*work)()) {
  work();
  sink = 1;  // @held
}

KEPT void rest() {}

int main(int, char** words) {
  const std::string_view scene = words[1];
  if (scene == "leave") leave();
  if (scene == "texts") texts();
  if (scene == "attach") hold(1, await);
  if (scene == "flood") {
    hold(1, rest);
    hold(2, flood);
  }
  if (scene == "attach" || scene == "flood") hold(3, rest);
}
