#include "base/byte_search.h"

#include <string>

#include "support/property.h"

namespace dverg::test {
namespace {

TEST(ByteSearch, FindsWhatTheStandardLibraryFinds) {
  expect_property([] {
    const auto random_text = [](std::size_t longest) {
      return *rc::gen::container<std::string>(
          *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, longest)),
          rc::gen::element('\0', 'a', '\xff'));
    };
    const std::string text = random_text(400);
    const std::string needle = random_text(8);
    for (std::size_t from = 0; from <= text.size() + 1; ++from)
      RC_ASSERT(find_bytes(text, needle, from) == text.find(needle, from));
  });
}

}  // namespace
}  // namespace dverg::test
