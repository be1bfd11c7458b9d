#include "module/demangle.h"

#include <gtest/gtest.h>

#include <thread>

#include "module/limits.h"

namespace dverg::test {
namespace {

using module::Detail;

// Also checks that the text before is kept, and that a refusal adds nothing.
std::string demangled(const std::string& name, Detail detail = Detail::with_parameters) {
  std::string text = ">";
  if (module::demangle(name, text, detail)) return text.substr(1);
  EXPECT_EQ(text, ">");
  return "refused";
}

TEST(Demangle, SpellsCppWithOrWithoutParameters) {
  EXPECT_EQ(demangled("_ZNK2ns3Pot4boilEi"), "ns::Pot::boil(int) const");
  EXPECT_EQ(demangled("_ZNK2ns3Pot4boilEi", Detail::name_only), "ns::Pot::boil");
  EXPECT_EQ(demangled("_Z4boilv.cold"), "boil() [clone .cold]");
  EXPECT_EQ(demangled("_Z4boilv@plt"), "boil()@plt");
}

TEST(Demangle, SpellsBothRustSchemesWithoutHashesOrLlvmsSuffix) {
  for (const std::string suffix : {"", ".llvm.1234567"}) {
    EXPECT_EQ(demangled("_ZN6kettle12Pot$LT$T$GT$4boil17h0123456789abcdefE" + suffix),
              "kettle::Pot<T>::boil");
    EXPECT_EQ(demangled("_RNvNtCs1234_6kettle3pot4boil" + suffix), "kettle::pot::boil");
  }
}

TEST(Demangle, DoesNotTakeCppForRust) {
  EXPECT_EQ(demangled("_ZN2ns17have_a_cup_of_teaE"), "ns::have_a_cup_of_tea");
  EXPECT_EQ(demangled("_ZN2ns17h0123456789abcdefEi"), "ns::h0123456789abcdef(int)");
}

TEST(Demangle, RefusesWhatIsNotMangled) {
  for (const char* name : {"", "i", "main", "_Z", "_R", "_ZN2ns", "_Z99short", "_RESET"}) {
    EXPECT_EQ(demangled(name), "refused") << name;
  }
}

TEST(Demangle, TakesNamesOfSeveralKilobytesUpToTheLimit) {
  const auto function = [](std::size_t size) {
    return "_Z" + std::to_string(size) + std::string(size, 'x') + "v";
  };
  EXPECT_EQ(demangled(function(5000)), std::string(5000, 'x') + "()");
  EXPECT_EQ(demangled(function(limits::mangled_name)), "refused");
}

TEST(Demangle, RefusesTheDeepestNestingWithinAThreadsStack) {
  std::jthread([] {
    EXPECT_EQ(demangled("_Z1f" + std::string(limits::mangled_name - 5, 'P') + "i"), "refused");
    EXPECT_EQ(demangled("_RINvC1a1f" + std::string(limits::mangled_name - 12, 'R') + "uE"),
              "refused");
  }).join();
}

// Each parameter is P<previous, previous>, so the spelling doubles with each.
std::string doubling_name(std::size_t parameters) {
  std::string name = "_Z1f1PIiiE";
  for (const char digit : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", parameters)) {
    const std::string previous{'S', digit, '_'};
    name.append("S_I").append(previous).append(previous).append("E");
  }
  return name;
}

TEST(Demangle, GivesUpOnANameThatExplodes) {
  EXPECT_EQ(demangled(doubling_name(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
  EXPECT_EQ(demangled(doubling_name(36)), "refused");
}

}  // namespace
}  // namespace dverg::test
