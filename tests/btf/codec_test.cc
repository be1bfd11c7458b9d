#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "btf/file.h"
#include "support/errors.h"

namespace dverg::btf {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;
using types::Kind;
using types::Role;

SharedFile open_bytes(const std::string& bytes, SharedFile base = {}) {
  return open(Region({}, as_bytes(bytes), std::endian::native), std::move(base));
}

// "KIND NAME COUNT" for each of the file's own records, with a "!" for the flag.
std::vector<std::string> outline(const File& file) {
  std::vector<std::string> lines;
  for (Id id = file.first_id(); id < file.end_id(); ++id) {
    const Record record = file[id];
    lines.push_back(std::string(record.form().word) + " " + file.string(record.name()) + " " +
                    std::to_string(record.count()) + (record.flag() ? "!" : ""));
  }
  return lines;
}

// typedef struct task { enum state state; double load; long attribute* user; } task_t;
struct Program {
  types::Graph graph;
  TypeId task_t;

  Program() {
    const TypeId word = graph.add({.name = name("long"), .size = 8, .kind = Kind::integer});
    const TypeId real = graph.add({.name = name("double"), .size = 8, .kind = Kind::floating});
    const TypeId state =
        graph.add({.name = name("state"), .size = 8, .kind = Kind::enum_, .is_signed = true},
                  {{{.name = name("far"), .value = 1ULL << 40, .role = Role::enumerator}}});
    const TypeId tag = graph.add(
        {.name = name("space"), .target = word, .kind = Kind::type_tag, .is_attribute = true});
    const TypeId user = graph.add({.target = tag, .kind = Kind::pointer});
    const TypeId task = graph.add(
        {.name = name("task"), .size = 24, .kind = Kind::struct_},
        {{{name("state"), 0, state}, {name("load"), 64, real}, {name("user"), 128, user}}});
    task_t = graph.add({.name = name("task_t"), .target = task, .kind = Kind::typedef_});
  }
  types::Name name(std::string_view text) const { return graph.names->intern(text); }
  std::vector<Declaration> variable() const {
    return {{"init", task_t, Linkage::global, ".data", 8, 24, {{"kept", -1, true}}}};
  }
};

TEST(Btf, WritesWhatOldKernelsLackOnlyIfAllowed) {
  const Program program;
  const Written full = write(program.graph, program.variable());
  EXPECT_THAT(outline(*open_bytes(full.bytes)),
              IsSupersetOf({"float double 0", "enum state 1!", "type tag space 0!",
                            "declaration tag kept 0!", "section .data 1"}));
  EXPECT_TRUE(full.lowered.empty());

  const Written old = write(program.graph, program.variable(),
                            {.enum64 = false, .floats = false, .attributes = false});
  EXPECT_THAT(outline(*open_bytes(old.bytes)),
              UnorderedElementsAre("integer long 0", "integer double 0", "enum state 1",
                                   "pointer  0", "struct task 3", "typedef task_t 0",
                                   "variable init 0", "section .data 1"));
  EXPECT_EQ(old.lowered.at("enumerators were cut to 32 bits"), 1);
  EXPECT_EQ(old.lowered.at("tags were dropped"), 2);
}

TEST(Btf, ADistilledBaseHasOnlyNamesAndSizes) {
  Program program;
  const std::string kernel = write(program.graph, {}).bytes;
  program.graph.add({.name = program.name("device"), .size = 24, .kind = Kind::struct_},
                    {{{program.name("owner"), 0, program.task_t}}});
  const Written split = write(program.graph, {}, {.base = open_bytes(kernel)});
  EXPECT_THAT(outline(*open_bytes(split.bytes, open_bytes(kernel))),
              ElementsAre("struct device 1"));

  const Written module = write(program.graph, {}, {.base = open_bytes(kernel), .distill = true});
  const SharedFile base = open_bytes(module.distilled_base);
  EXPECT_THAT(outline(*base), ElementsAre("struct task 0"));
  EXPECT_EQ((*base)[1].size(), 24);
  const SharedFile file = open_bytes(module.bytes, base);
  EXPECT_THAT(outline(*file), ElementsAre("typedef task_t 0", "struct device 1"));
  EXPECT_EQ((*file)[2].target(), 1);
}

TEST(Btf, DamageIsAnErrorOrAGraphThatCanBeWritten) {
  const Program program;
  const std::string whole = write(program.graph, program.variable()).bytes;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  unsigned errors = 0;
  constexpr unsigned rounds = 3000;
  for (unsigned round = 0; round < rounds; ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random() % (round % 2 == 0 ? 20 : 256));
    errors += test::error_of([&] {
                const Contents contents = read(*open_bytes(bytes));
                write(contents.graph, contents.declarations);
              }).has_value();
    errors += test::error_of([&] {
                write(program.graph, {}, {.base = open_bytes(bytes), .distill = true});
              }).has_value();
  }
  EXPECT_GT(errors, rounds / 4);
  EXPECT_LT(errors, 2 * rounds);
}

}  // namespace
}  // namespace dverg::btf
