// Traced at every line; see support/line_truth.py for the rules that this source keeps.
#define APART __attribute__((noinline))

volatile int zero;
volatile long sink;
int numbers[8] = {7, -8, 9, 10};

APART long opaque(long value) {
  return value + zero;
}

APART void consume(long value) {
  sink = value;
}

namespace shop {

enum class Size : unsigned char { small = 1, large = 200 };

struct Point {
  int x;
  int y;

  int dot(const Point &other) const {
    int across = x * other.x;
    consume(across);
    return across + y * other.y;
  }
};

struct Account {
  long balance;

  APART long deposit(long amount, Size size) {
    long before = balance;
    balance += opaque(amount);
    consume(static_cast<int>(size));
    return balance - before;
  }
  APART static int fee(int percent) {
    int doubled = percent * 2;
    consume(doubled);
    return doubled + 1;
  }
};

struct Shape {
  virtual long area(int scale) const = 0;
};

struct Square : Shape {
  int side = 6;

  APART long area(int scale) const override {
    long plain = side * side;
    consume(plain);
    return plain * scale;
  }
};

struct Span {
  const int *first;
  long count;
};

}  // namespace shop

shop::Account account{500};
shop::Square square;
shop::Shape *volatile any_shape = &square;

APART void exchange(long &one, long &other) {
  long kept = one;
  one = opaque(other);
  other = kept;
  consume(kept);
}

APART long moves(long &&temporary, const int &element) {
  const long &alias = temporary;
  long sum = alias + element;
  consume(sum);
  return sum + temporary;
}

APART long overloaded(int narrow) {
  consume(narrow);
  return narrow + 1;
}

APART long overloaded(long wide, short extra) {
  consume(wide);
  return wide + extra;
}

template <typename Number>
APART Number larger(Number one, Number other) {
  Number gap = one - other;
  consume(gap);
  return one > other ? one : other;
}

template <int factor>
inline long scaled(long plain) {
  long result = plain * factor;
  consume(result);
  return result;
}

template <typename Visit>
APART long each(shop::Span span, Visit visit) {
  long total = 0;
  for (long i = 0; i < span.count; ++i) {
    long part = visit(span.first[i]);
    total += part;
  }
  return total;
}

APART long lambdas(int copied, long referred) {
  auto add = [copied, &referred](int item) {
    long sum = item + copied;
    referred += opaque(sum);
    consume(referred);
    return sum;
  };
  long total = each({numbers + zero, zero + 3}, add);
  consume(total);
  long again = add(zero + 50);
  return total + again + referred;  // stale with clang++-22 -O2: referred
}

APART int by_value(shop::Point point, shop::Point other) {
  shop::Point sum{point.x + other.x, point.y + other.y};
  consume(sum.y);
  int product = sum.dot(point);
  consume(product);
  return product + other.y;
}

APART long conditions(long given) {
  long outer = given + 1;
  if (given > zero) {
    long outer = opaque(given * 3);
    consume(outer);
  }
  consume(outer);
  auto fixed = 77U;
  sink = fixed;
  return outer;
}

int main() {
  long first = opaque(21);
  long second = opaque(-22);
  exchange(first, second);
  consume(moves(first + 1, numbers[zero + 1]));
  consume(account.deposit(second, zero ? shop::Size::small : shop::Size::large));
  consume(shop::Account::fee(zero + 4));
  consume(any_shape->area(zero + 3));
  consume(overloaded(zero + 23));
  consume(overloaded(first, zero - 24));
  consume(larger<int>(zero - 25, zero + 26));
  consume(larger<unsigned long>(second << 40, zero + 27));
  long triple = scaled<3>(first);
  long negated = scaled<-1>(triple);
  consume(lambdas(zero + 28, negated));
  consume(by_value({zero + 29, zero - 30}, {zero + 31, zero + 32}));
  consume(conditions(second));
  return 0;
}
