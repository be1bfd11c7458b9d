#include "dverg/variables.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dverg {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

// The calling convention tells where the parameters are at the first instruction.
constexpr std::string_view source = R"(
struct pair { long left, right; };
struct pair pairs[4];
static inline long twice(volatile long *inner) { return 2 * *inner; }
long outer(long *pointer, struct pair both) { return twice(pointer) + both.left * both.right; }
)";
constexpr unsigned rdx = 1;
constexpr unsigned rdi = 5;
constexpr unsigned r15 = 15;

class VariablesTest : public testing::Test {
 protected:
  static Module build() {
    const test::ScratchFolder folder;
    const std::string command =
        "gcc -O1 -g -fcf-protection=none -fno-schedule-insns2 -shared -nostdlib -fPIC " +
        folder.write("a.c", source) + " -o " + folder.path("a.so");
    // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c,concurrency-mt-unsafe)
    EXPECT_EQ(std::system(command.c_str()), 0);
    return Module::open(folder.path("a.so"));
  }
  std::uint64_t symbol(std::string_view name) const {
    return variables.module().symbols_named(name).at(0).address;
  }

  Variables variables{build()};
};

auto named(const std::string& name) { return Field(&VariableInfo::name, name); }

TEST_F(VariablesTest, ScopesComeOutermostFirst) {
  const std::vector<ScopeInfo> scopes = variables.scopes_at(symbol("outer"));
  ASSERT_THAT(scopes,
              ElementsAre(Field(&ScopeInfo::name, "outer"), Field(&ScopeInfo::name, "twice")));
  EXPECT_EQ(scopes[0].ranges.at(0).begin, symbol("outer"));
  EXPECT_EQ(scopes[1].kind, ScopeInfo::Kind::inlined_call);
  EXPECT_THAT(variables.scopes_at(symbol("pairs")), IsEmpty());
}

TEST_F(VariablesTest, ARegisterMayHoldSeveralVariablesOrAPiece) {
  EXPECT_THAT(variables.in_register(symbol("outer"), rdi),
              ElementsAre(named("inner"), named("pointer")));
  EXPECT_THAT(variables.in_register(symbol("outer"), rdx), ElementsAre(named("both")));
  EXPECT_THAT(variables.in_register(symbol("outer"), r15), IsEmpty());
}

TEST_F(VariablesTest, AbsenceIsNoErrorButAMistakeIs) {
  const VariableInfo found = variables.find(symbol("outer"), "inner[2]").value_or(VariableInfo{});
  EXPECT_EQ(found.type, "volatile long int");
  EXPECT_EQ(found.location, "[rdi+16]");
  EXPECT_FALSE(variables.find(symbol("outer"), "pointer"));
  EXPECT_EQ(test::error_of([&] { variables.find(symbol("outer"), "pairs[4]"); }),
            ErrorCode::invalid_argument);
}

TEST_F(VariablesTest, ADataAddressGivesTheOffsetAndField) {
  const DataMatch match = variables.at_data_address(symbol("pairs") + 43).value_or(DataMatch{});
  EXPECT_EQ(match.variable + match.field, "pairs[2].right");
  EXPECT_EQ(match.offset, 43U);
  EXPECT_EQ(match.field_offset, 3U);
  EXPECT_FALSE(variables.at_data_address(symbol("pairs") + 64));
  EXPECT_FALSE(variables.at_data_address(symbol("outer")));
}

}  // namespace
}  // namespace dverg
