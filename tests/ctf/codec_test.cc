#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ctf/ctf.h"
#include "ctf/link.h"
#include "support/errors.h"
#include "support/type_graphs.h"
#include "types/spelling.h"

namespace dverg::ctf {
namespace {

using types::Graph;
using types::Kind;
using types::Role;
using types::Symbol;

std::vector<Dictionary> read_bytes(std::string_view bytes, const ReadOptions& options = {}) {
  return read(Region({.file = "test"}, as_bytes(bytes), std::endian::little), options);
}

// A parent with each kind of record, and its child.
std::vector<Dictionary> family() {
  test::GraphMaker base;
  Graph& graph = base.graph;
  const TypeId word = base.integer("long", 8);
  graph.add({.name = base.name("void"), .kind = Kind::void_});
  graph.add({.size = 4, .bit_size = 32, .kind = Kind::floating, .format = FloatFormat::single});
  const TypeId bits = graph.add({.size = 2,
                                 .target = word,
                                 .bit_size = 9,
                                 .bit_offset = 3,
                                 .kind = Kind::slice,
                                 .is_hidden = true});
  const TypeId vast = base.array(base.derived(Kind::const_, word), 1U << 30);
  base.record("vast", 9ULL << 30, {base.field("a", vast), base.field("b", bits, 8ULL << 30)});
  graph.add({.size = 1, .kind = Kind::enum_, .is_signed = true},
            {{{.name = base.name("minus"), .value = ~0ULL, .role = Role::enumerator}}});
  const TypeId call =
      graph.add({.target = base.forward("later"), .kind = Kind::function, .is_variadic = true},
                {{{.type = word, .role = Role::parameter}, {.role = Role::parameter}}});
  graph.add({.name = base.name("odd"), .kind = Kind::unknown});
  graph.symbols = {{base.name("v"), word, Symbol::Kind::variable},
                   {base.name("d"), vast, Symbol::Kind::data},
                   {base.name("f"), call, Symbol::Kind::function}};

  test::GraphMaker own;
  own.graph.is_child = true;
  own.graph.parent = std::make_shared<Graph>(graph);
  own.graph.parent_name = default_name;
  own.graph.unit_name = "unit.c";
  const TypeId next = own.pointer(own.graph.id_at(2));
  own.record("node", 16, {own.field("next", next), own.field("value", word, 8)});
  return {{std::string(default_name), own.graph.parent},
          {"unit.c", std::make_shared<Graph>(own.graph)}};
}

void expect_same(const Graph& found, const Graph& wanted) {
  const auto same_symbol = [](const Symbol& a, const Symbol& b) {
    return a.name == b.name && a.type == b.type && a.kind == b.kind;
  };
  EXPECT_TRUE(found.nodes == wanted.nodes);
  EXPECT_TRUE(found.members == wanted.members);
  EXPECT_TRUE(std::ranges::equal(found.symbols, wanted.symbols, same_symbol));
  EXPECT_EQ(found.parent_name, wanted.parent_name);
  EXPECT_EQ(found.unit_name, wanted.unit_name);
}

std::vector<WriteOptions> encodings() {
  return {{}, {.order = std::endian::big}, {.compress_from = 0}, {.gzip = true}};
}

TEST(CtfCodec, KeepsEverythingInEachEncoding) {
  const std::vector<Dictionary> wanted = family();
  for (const WriteOptions& options : encodings()) {
    const std::string archive = write_archive(wanted, options);
    const std::string bare = write(*wanted[0].graph, options);
    const std::vector<Dictionary> found =
        read_bytes(std::string(bare).append(archive).append(bare).append(bare));
    ASSERT_EQ(found.size(), 5);
    for (std::size_t i = 0; i < found.size(); ++i)
      expect_same(*found[i].graph, *wanted[i == 2 ? 1 : 0].graph);
    EXPECT_EQ(found[2].name, "unit.c");
    EXPECT_EQ(found[2].graph->parent, found[1].graph);
  }
}

TEST(CtfCodec, AChildNeedsItsParent) {
  const std::vector<Dictionary> wanted = family();
  const std::string child = write(*wanted[1].graph);
  EXPECT_EQ(test::error_of([&] { read_bytes(child); }), ErrorCode::missing_file);
  expect_same(*read_bytes(child, {.parent = wanted[0].graph})[0].graph, *wanted[1].graph);
}

TEST(CtfCodec, RefusesToCutAValue) {
  test::GraphMaker array;
  array.array(array.integer("char", 1), 1ULL << 32);
  EXPECT_EQ(test::error_of([&] { write(array.graph); }), ErrorCode::unsupported);
  Graph wide;
  wide.add({.size = 8, .kind = Kind::enum_}, {{{.value = 1ULL << 31, .role = Role::enumerator}}});
  EXPECT_EQ(test::error_of([&] { write(wide); }), ErrorCode::unsupported);
}

TEST(CtfCodec, RefusesWhatNoProgramCanHave) {
  const auto expect_refusal = [](const test::GraphMaker& made, const char* message) {
    EXPECT_THAT([&] { read_bytes(write(made.graph)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  };
  std::array<test::GraphMaker, 4> made;
  made[0].pointer(2);
  expect_refusal(made[0], "offset 0x34: type 0x1 refers to 0x2, which does not exist");
  made[1].pointer(made[1].derived(Kind::typedef_, 2, "loop"));
  expect_refusal(made[1], "refers to itself");
  made[2].record("nest", 8, {made[2].field("inner", 1)});
  expect_refusal(made[2], "holds itself");
  made[3].record("short", 8, {made[3].field("far", made[3].integer("int", 4), 9)});
  expect_refusal(made[3], "has 8 bytes, and a member at byte 9");
}

TEST(CtfCodec, CompressesAlikeOnAnyNumberOfThreads) {
  test::GraphMaker made;
  for (unsigned number = 0; number < 40'000; ++number) made.integer(std::to_string(number), 4);
  const std::string bytes = write(made.graph, {.compress_from = 0, .threads = 1});
  EXPECT_TRUE(bytes == write(made.graph, {.compress_from = 0, .threads = 3}));
  expect_same(*read_bytes(bytes)[0].graph, made.graph);
}

TEST(CtfLowering, CountsWhatCompilersRarelyWrite) {
  test::GraphMaker made;
  Graph& graph = made.graph;
  graph.model.pointer_size = 4;
  const TypeId wide = made.integer("_BitInt(512)", 64);
  const TypeId far = graph.add({.size = 16, .target = wide, .kind = Kind::pointer});
  const TypeId record =
      graph.add({.name = made.name("odd"), .size = 80, .kind = Kind::struct_, .is_partial = true},
                {{{made.name("bits"), 0, made.derived(Kind::type_tag, wide, "user"), 300},
                  made.field("far", far, 64),
                  made.field("lost", wide, 81)}});
  const TypeId call = graph.add({.kind = Kind::function}, {{{.role = Role::parameter}}});
  graph.symbols = {{made.name("twin"), wide, Symbol::Kind::data, false},
                   {made.name("twin"), record},
                   {made.name("call"), call, Symbol::Kind::function}};

  types::LoweringReport report;
  const std::string bytes = write(*link({{{"unit", &graph}}}, report)[0].graph);
  EXPECT_EQ(report,
            (types::LoweringReport{{"members past the end of their struct were left out", 1},
                                   {"symbols were left out for another of their name", 1},
                                   {"tags were dropped", 1},
                                   {"types lack members that could not be read", 1},
                                   {"types of other kinds became arrays of bytes", 1}}));
  const Graph found = *read_bytes(bytes)[0].graph;
  EXPECT_EQ(found.model.pointer_size, 4);
  ASSERT_EQ(found.symbols.size(), 2);
  const std::span members = found.members_of(found.symbols[0].type);
  ASSERT_EQ(members.size(), 2);
  EXPECT_EQ(found[members[0].type].bit_size, 300);
  EXPECT_EQ(types::spell(found, members[1].type), "unsigned char[16]");
  EXPECT_FALSE(found[found.symbols[1].type].is_variadic);
  EXPECT_EQ(found[found.symbols[1].type].member_count, 1);
}

// Whether it was refused. What is not must be fit for use.
bool is_refused(std::string_view bytes) {
  std::vector<Dictionary> found;
  try {
    found = read_bytes(bytes);
  } catch (const Error& error) {
    EXPECT_TRUE(error.place().offset) << error.what();
    return true;
  }
  for (const Dictionary& dictionary : found) {
    const Graph& graph = *dictionary.graph;
    for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
      const TypeId id = graph.id_at(index);
      for_each_reference(graph[id], graph.members_of(id),
                         [&](TypeId used) { EXPECT_TRUE(graph.has(used)); });
      EXPECT_THAT(types::spell(graph, id), testing::SizeIs(testing::Lt(100)));
    }
    for (const Symbol& symbol : graph.symbols) EXPECT_TRUE(graph.has(symbol.type));
  }
  return false;
}

TEST(CtfCodec, SurvivesDamageAtEveryByte) {
  for (const WriteOptions& options : encodings()) {
    const std::string whole = write_archive(family(), options);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      SCOPED_TRACE(at);
      EXPECT_TRUE(is_refused(whole.substr(0, at)));
      for (const int flip : {0x01, 0xff}) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ flip);
        is_refused(damaged);
      }
    }
  }
}

}  // namespace
}  // namespace dverg::ctf
