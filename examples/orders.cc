// A program for scripts/demo. At -O2 the compiler inlines three functions into order_total(), so
// the one instruction that calls report_overflow() belongs to four source functions.

#include <cstdio>
#include <cstdlib>
#include <span>

namespace shop {

struct Item {
  long cents;
  long count;
};

// Prints the address that it would return to: all that a crash handler or a profiler knows.
[[gnu::noipa]] void report_overflow() { std::printf("%p\n", __builtin_return_address(0)); }

template <typename Number>
Number checked_multiply(Number left, Number right) {
  Number product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    report_overflow();
    return 0;
  }
  return product;
}

inline long price_of(const Item& item) { return checked_multiply(item.cents, item.count); }

inline long subtotal(std::span<const Item> items) {
  long sum = 0;
  for (const Item& item : items) sum += price_of(item);
  return sum;
}

[[gnu::noipa]] long order_total(std::span<const Item> items, long shipping) {
  return subtotal(items) + shipping;
}

}  // namespace shop

int main() {
  const shop::Item items[] = {{250, 4}, {1L << 40, 1L << 40}};
  return shop::order_total(items, 499) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
