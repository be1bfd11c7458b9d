// In place of libFuzzer: runs a target on each file, and prints how many answers that gave.
#include <fstream>
#include <iostream>
#include <sstream>

#include "fuzz/fuzz.h"

int main(int count, char** arguments) {
  LLVMFuzzerInitialize(&count, &arguments);
  for (const char* path : std::span(arguments, count).subspan(2)) {
    std::ostringstream bytes;
    if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf())) {
      std::cerr << path << ": it is unreadable or empty\n";
      return 1;
    }
    const dverg::Bytes input = dverg::as_bytes(bytes.view());
    LLVMFuzzerTestOneInput(input.data(), input.size());
    std::cout << dverg::fuzz::answers << '\n';
  }
}
