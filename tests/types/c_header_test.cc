#include "types/c_header.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "base/format.h"
#include "support/scratch_folder.h"
#include "support/type_graphs.h"

namespace dverg::test {
namespace {

using testing::HasSubstr;
using types::Kind;
using types::Member;
using types::Node;

void expect_compiles(const std::string& text) {
  const ScratchFolder folder;
  const std::string source = folder.write("types.c", text);
  for (const std::string_view compiler : {"gcc", "clang-22"}) {
    const std::string command = format("{} -Wall -Wextra -Werror -fsyntax-only {} 2>{}", compiler,
                                       source, folder.path("errors"));
    // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own
    EXPECT_EQ(std::system(command.c_str()), 0) << folder.read("errors").substr(0, 2000);
  }
}

std::uint64_t count_of(const types::CHeader& header, std::string_view start) {
  for (const auto& [what, count] : header.lowered) {
    if (what.starts_with(start)) return count;
  }
  return 0;
}

std::string claim(const std::string& condition) {
  return format("_Static_assert({}, \"\");\n", condition);
}

// Any kind may refer to any other, at any offset, as in a damaged file.
TEST(CHeader, AnyGraphCompilesWithItsSizesAndOffsets) {
  constexpr TypeId count = 1500;
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::uint64_t end) { return random() % end; };
    const auto alignment = [&] {
      return types::StatedAlignment(below(8) == 0 ? 1 << below(6) : 0);
    };
    GraphMaker maker;
    maker.graph.model = {.pointer_size = 8, .machine = EM_X86_64};
    std::string claims;
    for (TypeId id = 1; id <= count; ++id) {
      const auto any_type = [&] { return static_cast<TypeId>(below(below(8) == 0 ? count : id)); };
      Node node{.size = below(3) == 0 ? below(70) : 1U << below(6),
                .target = any_type(),
                .kind = below(4) == 0 ? Kind::struct_ : static_cast<Kind>(below(21)),
                .declares = Kind::union_,
                .format = static_cast<FloatFormat>(below(8)),
                .alignment = alignment(),
                .is_signed = below(2) == 0,
                .is_bool = below(8) == 0,
                .is_variadic = below(4) == 0,
                .is_unbounded = below(2) == 0,
                .is_vector = below(4) == 0};
      if (node.kind == Kind::pointer || (node.kind == Kind::array && below(4) == 0)) node.size = 0;
      if (below(3) != 0) node.name = maker.name(format("t{}", id));
      const bool is_claimed = types::is_record(node.kind) && !node.name.empty();
      const std::string type = format("{} t{}", name(node.kind), id);
      if (is_claimed) claims += claim(format("sizeof({}) == {}", type, node.size));

      std::vector<Member> members(
          types::has_tag(node.kind) || node.kind == Kind::function ? below(6) : 0);
      for (std::size_t index = 0; index < members.size(); ++index) {
        Member& member = members[index];
        member = maker.field(format("m{}_{}", id, index), any_type(), below(node.size + 1));
        member.alignment = alignment();
        if (node.kind == Kind::enum_) {
          member = {.name = member.name,
                    .value = below(1000) - below(300),
                    .role = types::Role::enumerator};
        } else if (below(6) == 0) {
          member.name = {};
        } else if (below(4) == 0) {
          member.value += below(8);
          member.bit_size = static_cast<std::uint16_t>(1 + below(40));
        } else if (is_claimed) {
          claims += claim(format("__builtin_offsetof({}, {}) == {}", type, member.name.view(),
                                 member.value / 8));
        }
      }
      maker.graph.add(node, members);
    }
    expect_compiles(types::write_c_header(maker.graph).text + claims);
  }
}

TEST(CHeader, NamesStayText) {
  GraphMaker maker;
  const TypeId byte = maker.integer("*/ oops", 1);
  for (const std::string_view name :
       {"a */ oops /*", "a\n#error oops", "a*\\\n/ oops", "a*?\?/\n/ oops", "x; oops y", "9", "()",
        "\xe2\x80\xae\xe2\x80\xac", "int", "linux", "__LINE__", "__attribute__",
        "__builtin_va_list", "bool", "__int128_t", "_Pragma", "__has_include"}) {
    const TypeId record =
        maker.record(name, 2, {maker.field(name, byte), maker.field(name, byte, 1)});
    maker.derived(Kind::typedef_, record, name);
    maker.graph.add({.name = maker.name(name), .size = 4, .kind = Kind::enum_},
                    {{{.name = maker.name(name), .role = types::Role::enumerator}}});
  }
  expect_compiles(types::write_c_header(maker.graph).text);
}

TEST(CHeader, AMemberOfAnIncompleteTypeReachesToTheNext) {
  GraphMaker maker;
  const TypeId declared = maker.forward("declared");
  maker.record("s", 40,
               {maker.field("a", declared), maker.field("b", maker.integer("u32", 4), 24),
                maker.field("c", no_type, 28)});
  const types::CHeader header = types::write_c_header(maker.graph);
  EXPECT_THAT(header.text,
              HasSubstr("\tunsigned char a[24];\n\tunsigned int b;\n\tunsigned char c[12];\n};"));
  EXPECT_EQ(count_of(header, "members of incomplete types"), 2);
}

TEST(CHeader, DeepTypesDoNotOverflowTheStack) {
  GraphMaker maker;
  TypeId pointer = maker.integer("char", 1);
  TypeId nested = pointer;
  for (int level = 0; level < 50'000; ++level) {
    pointer = maker.pointer(pointer);
    nested = maker.record("", 1, {maker.field("inner", nested)});
  }
  maker.record("deep", 16, {maker.field("pointer", pointer), maker.field("nested", nested, 8)});
  const std::string text = types::write_c_header(maker.graph).text;
  EXPECT_EQ(std::ranges::count(text, '{'), 50'001);
  EXPECT_EQ(std::ranges::count(text, '*'), 50'000);
}

TEST(CHeader, SharedTypesDoNotDoubleAtEachLevel) {
  GraphMaker maker;
  TypeId nested = maker.integer("char", 1);
  TypeId function = nested;
  for (int level = 0; level < 40; ++level) {
    nested = maker.graph.add({.size = 1, .kind = Kind::union_},
                             {{maker.field("", nested), maker.field("", nested)}});
    function = maker.pointer(
        maker.graph.add({.target = function, .kind = Kind::function}, {{{.type = function}}}));
  }
  for (const TypeId id : {nested, function}) maker.derived(Kind::typedef_, id, "shared");
  const std::string text = types::write_c_header(maker.graph).text;
  ASSERT_LT(text.size(), 2'000'000);
  expect_compiles(text);
}

}  // namespace
}  // namespace dverg::test
