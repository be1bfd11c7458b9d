// Each function is called with values that test_trace_values.py knows.
#include <sys/mman.h>

#include <cstring>
#include <string>
#include <string_view>

#ifdef __clang__
#define KEPT __attribute__((noinline, weak))
#else
#define KEPT __attribute__((noipa))
#endif

namespace shop {

enum class Size : unsigned char { small, large = 200 };
struct Named {
  std::string name;
};
struct Item : Named {
  Size size;
};

volatile long sink;
KEPT void label(const std::string& text, std::string_view view) {
  sink = text.size() + view.size() + (long)view.data();
}
KEPT void stock(const Item& item) { sink = (long)item.size; }

}  // namespace shop

int main() {
  auto* page = (char*)mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(page + 4096, 4096);
  std::memcpy(page + 4093, "end", 3);
  shop::label(std::string("a\0b", 3), std::string_view("partly", 4));
  shop::label(std::string(300, 'x'), {page + 4093, 3});
  shop::label(std::string(2000, 'y'), {});
  shop::label(std::string(1, '\0') + std::string(700, 'z'), std::string_view("\0\0", 2));
  shop::label("", {page + 4096, 2});
  shop::stock({{"tea"}, shop::Size::large});
  shop::stock({{"salt"}, shop::Size::small});
}
