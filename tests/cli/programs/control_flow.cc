// Every way by which control moves within a function. Nothing here recurses.
#include <cstdlib>
#include <cstring>

#define APART __attribute__((noinline))

volatile long sink;

struct Guard {
  long number;
  ~Guard() { sink = number; }
};

APART void note(long number) { sink = sink + number; }

[[noreturn]] APART __attribute__((cold)) void give_up(int number) { throw number; }

APART long switches(const unsigned char* steps, int count) {
  long total = 1;
  for (int i = 0; i < count; ++i) {
    switch (steps[i]) {
      case 0: total += 17; note(1); break;
      case 1: total *= 24; break;
      case 2: total -= i; [[fallthrough]];
      case 3: total ^= 0x55; note(total); break;
      case 4: total <<= 3; break;
      case 5: total = static_cast<short>(total); break;
      case 6: total |= 9; note(6); continue;
      default: total &= 0xfff;
    }
    switch (i % 6) {
      case 0: note(10); break;
      case 1: sink = 11; break;
      case 2: total++; break;
      case 3: total /= 3; break;
      case 4: sink = total; note(14); break;
      case 5: total--; break;
      default: __builtin_unreachable();
    }
  }
  return total;
}

APART long threaded(const unsigned char* steps) {
  static void* const labels[] = {&&add, &&twice, &&add, &&call, &&twice, &&call, &&add, &&done};
  long total = 0;
  if (sink == 1) goto twice;
  goto* labels[*steps++];
add:
  total += 3;
  goto* labels[*steps++];
twice:
  total *= 2;
  goto* labels[*steps++];
call:
  note(total);
  goto* labels[*steps++];
done:
  return total;
}

APART void cleans_up(int number) {
  Guard guard{number};
  note(number);
  if (number > 0) give_up(number);
  if (number < -5) abort();
  note(2);
}

APART int catches(int number) {
  try {
    cleans_up(number);
    note(3);
  } catch (int thrown) {
    return thrown;
  }
  return 0;
}

struct Block {
  long words[40];
};

APART long copies(Block* to, const Block* from, long* counter) {
  *to = *from;
  const char* text = reinterpret_cast<const char*>(from);
  long left = 8;
  asm volatile("repne scasb" : "+D"(text), "+c"(left) : "a"(1) : "cc", "memory");
  return __atomic_exchange_n(counter, left, __ATOMIC_SEQ_CST) +
         __atomic_fetch_add(counter, 2, __ATOMIC_SEQ_CST);
}

unsigned char steps[] = {0, 1, 2, 3, 4, 5, 6, 7, 3, 2, 1, 0};
Block blocks[2];
long counter;

int main() {
  note(switches(steps, sizeof steps));
  note(threaded(steps));
  note(copies(&blocks[0], &blocks[1], &counter));
  return catches(steps[0]) + catches(steps[1]) - 1;
}
