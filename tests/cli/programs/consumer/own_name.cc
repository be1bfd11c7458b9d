// Prints the function at an address of this program.
#include <dverg/symbolizer.h>

#include <iostream>
#include <string>

int main(int, char** argv) {
  const dverg::Symbolizer symbolizer(dverg::Module::open(argv[0]));
  std::cout << symbolizer.symbol_at(std::stoull(argv[1], nullptr, 16))->name << '\n';
}
