// What C++ has and C lacks.
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

struct Empty {};
struct Padded { Padded() {} long a; char b; };
struct Reuses : Empty, Padded { char c; short d : 3; };
struct Top { virtual ~Top() {} int top; };
struct Left : virtual Top { int left; };
struct Right : virtual Top { char right; };
struct Diamond : Left, Right { char bottom; };
enum class Small : signed char { low = -1, high };
enum class Other : long { low, high };
enum class Bare : short {};

struct Everything {
  Empty empty;
  int& reference = restrict;
  int restrict;
  int Padded::* field;
  void (Top::*method)();
  decltype(nullptr) null;
  Everything (*twins)[2];
  Small small : 2;
  Other other;
  Bare bare;
  char16_t letter;
  Reuses reuses;
  Diamond diamond;
  std::map<std::string, std::vector<int>> map;
  std::tuple<Empty, char, std::unique_ptr<long>> tuple;
  std::optional<long double> optional;
  std::function<void(int&&)> function;
  std::stringstream stream;
  char last;
} everything;

int main() {
  __builtin_printf("%zu %zu %zu %zu\n", sizeof everything, __builtin_offsetof(Everything, last),
                   __builtin_offsetof(Everything, reuses.c),
                   __builtin_offsetof(Everything, diamond.bottom));
}
