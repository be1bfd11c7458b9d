#include "base/byte_search.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace dverg::test {
namespace {

TEST(ByteSearch, FindsWhatTheStandardLibraryFinds) {
  std::mt19937 generator(1);
  const auto random_text = [&](std::size_t size) {
    std::string text(size, '\0');
    for (char& byte : text) byte = "\0a\xff"[generator() % 3];
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string text = random_text(generator() % 400);
    const std::string needle = random_text(generator() % 8);
    const std::size_t from = generator() % 100;
    ASSERT_EQ(find_bytes(text, needle, from), text.find(needle, from)) << round;
  }
}

}  // namespace
}  // namespace dverg::test
