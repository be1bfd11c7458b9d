// Each `look` call is a place where the test reads variables. The values are their own proof.
#define KEEP __attribute__((noinline))
KEEP void look(const void* what) { __asm__ volatile("" : : "r"(what) : "memory"); }

int level = 1;
int depth = 2;
namespace other {
int level = 3;
int borrowed = 4;
}  // namespace other

namespace shop {
int level = 5;
namespace {
int unnamed = 6;
}
inline namespace v2 {
int versioned = 7;
}

struct Empty {};
struct Root {
  virtual ~Root() = default;
  int shared = 10;
  int covered = 11;
  static int population;
};
int Root::population = 12;
struct Left : virtual Root {
  int side = 20;
  int covered = 21;
};
struct Right : Empty, virtual Root {
  int side = 30;
  int only_right = 31;
};

class Till : public Left, public Right {
 public:
  explicit Till(int& outside) : alias(outside) {}
  KEEP int ring(const Right& right, int&& moved) {
    look(&right);  // @ring
    look(&moved);
    look(this);
    return depth + limit;
  }
  KEEP static int count() {
    look(&unnamed);  // @count
    return population;
  }
  KEEP int defer(int copied, int referred, int ignored) {
    auto later = [this, copied, &referred]() KEEP {
      look(this);  // @lambda
      return depth + copied + referred;
    };
    look(&later);
    return later() + ignored;
  }

 private:
  static constexpr int limit = -40;
  int depth = 41;
  int& alias;
};
}  // namespace shop

KEEP int borrow() {
  using other::level;
  using namespace other;
  look(&level);  // @borrow
  return borrowed;
}

struct Plain { int inherited; };
struct Derived : shop::Empty, Plain { short own[2]; };
namespace shop {
Derived shelf[2];
}

int main(int count, char**) {
  int outside = 50;
  shop::Till till(outside);
  look(&till);
  return till.ring(till, 50 + count) + shop::Till::count() +
             till.defer(59 + count, 60 + count, count) + borrow() == 0;
}
