// Prints "TYPE|MEMBER|OFFSET" and "TYPE||SIZE", as the compiler has them.
#include <cstdio>

namespace port {
struct Hull {
  long length;
};
struct Mast {
  int height;
};
struct Flag {
  char colour;
};
struct Ship : Hull, Mast, virtual Flag {
  int height;
  int& crew;
  int Mast::* measure;
  void (Ship::*steer)();
  char last;
  explicit Ship(int& hands) : crew(hands) {}
};
}  // namespace port

int main(int count, char**) {
  port::Ship ship(count);
  const auto print = [&](const char* member, const void* at) {
    std::printf("struct port::Ship|%s|%td\n", member,
                static_cast<const char*>(at) - reinterpret_cast<const char*>(&ship));
  };
  std::printf("struct port::Ship||%zu\n", sizeof ship);
  print("__base0", static_cast<port::Hull*>(&ship));
  print("__base1", static_cast<port::Mast*>(&ship));
  print("height", &ship.height);
  print("measure", &ship.measure);
  print("steer", &ship.steer);
  print("last", &ship.last);
}
