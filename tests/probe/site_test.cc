#include "probe/site.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "dverg/functions.h"
#include "support/scratch_folder.h"

namespace dverg::probe {
namespace {

constexpr std::string_view program = R"(#include <sys/sdt.h>
volatile int sink;
static inline __attribute__((always_inline)) void note(int n) { sink = n; }
__attribute__((noinline)) int leaf(int n) {
  note(n);
  DTRACE_PROBE1(shop, sold, n);
  return sink;
}
int main(int argc, char** argv) {
  note(argc);
  return leaf(argc);
}
)";

class Sites : public testing::Test {
 protected:
  Module build(const std::string& compiler) {
    const std::string command =
        compiler + " -g " + folder_.write("a.c", program) + " -o " + folder_.path("a");
    EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
    return Module::open(folder_.path("a"));
  }

 private:
  test::ScratchFolder folder_;
};

std::vector<Site> sites(const Module& module, std::string_view spec, bool with_variables = false) {
  return find_sites(*module.state(), parse_spec(spec), {.reads_variables = with_variables});
}

TEST_F(Sites, OfEachKindOfPoint) {
  for (const std::string compiler : {"gcc -O0", "gcc -O2", "clang-22 -O0", "clang-22 -O2"}) {
    SCOPED_TRACE(compiler);
    const Module module = build(compiler);
    const std::uint64_t leaf = module.symbols_named("leaf").at(0).address;
    EXPECT_EQ(sites(module, "leaf").at(0).address, leaf);
    EXPECT_EQ(sites(module, "leaf", true).at(0).address != leaf, compiler.ends_with("-O0"));
    EXPECT_EQ(sites(module, "leaf%return", true).at(0).address, leaf);
    const std::uint64_t last = sites(module, "leaf:3").at(0).address;
    EXPECT_EQ(sites(module, "leaf+" + std::to_string(last - leaf)).at(0).address, last);
    EXPECT_EQ(sites(module, "note").size(), 2);
    EXPECT_EQ(sites(module, "leaf:1").at(0).function, "leaf");
    EXPECT_EQ(sites(module, "leaf:3").at(0).address, sites(module, "a.c:7").at(0).address);
    EXPECT_EQ(sites(module, "leaf;return*").at(0).source.line, 7);
    EXPECT_EQ(sites(module, "%shop:sold").at(0).marker.value_or(Marker{}).name, "sold");
    EXPECT_TRUE(sites(module, "_start").at(0).is_function_entry);
    for (const char* spec : {"note%return", "leaf+9999", "leaf:99", "leaf;no", "%shop:sale"})
      EXPECT_THROW(sites(module, spec), Error) << spec;
  }
}

TEST_F(Sites, InstancesAndTailCalls) {
  const Functions functions(build("gcc -O2"));
  EXPECT_THAT(
      functions.find("note"),
      testing::Each(testing::Field(&FunctionInstance::kind, FunctionInstance::Kind::inlined)));
  EXPECT_THAT(functions.find("note").at(0).call_site.line, testing::AnyOf(5, 10));
  const std::uint64_t end = functions.find("main").at(0).ranges.at(0).end;
  EXPECT_EQ(functions.with_tail_call_at(end).value_or(FunctionInstance{}).name, "main");
  EXPECT_FALSE(functions.with_tail_call_at(functions.find("leaf").at(0).ranges.at(0).end));
}

}  // namespace
}  // namespace dverg::probe
