#include "types/merge.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "dverg/error.h"
#include "support/type_graphs.h"

namespace dverg::test {
namespace {

using testing::SizeIs;
using types::Graph;
using types::Kind;

types::Merged merge(const std::vector<Graph>& graphs) {
  std::vector<const Graph*> inputs;
  inputs.reserve(graphs.size());
  for (const Graph& graph : graphs) inputs.push_back(&graph);
  return types::merge(inputs);
}

// struct HOLDER { struct item *item; }, where an item of size 0 is only declared.
Graph holder_of(std::uint64_t item_size, std::string_view holder = "holder") {
  GraphMaker unit;
  const TypeId item = item_size == 0 ? unit.forward("item") : unit.record("item", item_size, {});
  unit.record(holder, 8, {unit.field("item", unit.pointer(item))});
  return unit.graph;
}

const types::Node& item_of(const types::Merged& merged, std::size_t input) {
  const Graph& graph = merged.graph;
  return graph[graph[graph.members_of(merged.ids[input].back()).front().type].target];
}

TEST(Merge, ResolvesAnUnambiguousForward) {
  const types::Merged merged = merge({holder_of(0), holder_of(4, "other")});
  EXPECT_EQ(item_of(merged, 0).size, 4U);
  EXPECT_THAT(types_named(merged.graph, "item", Kind::forward), SizeIs(0));
}

TEST(Merge, KeepsTrueTargetsAndGuessesNone) {
  const types::Merged merged = merge({holder_of(0), holder_of(4), holder_of(8), holder_of(4)});
  EXPECT_THAT(types_named(merged.graph, "holder"), SizeIs(3));
  EXPECT_EQ(item_of(merged, 0).kind, Kind::forward);
  EXPECT_EQ(item_of(merged, 1).size, 4U);
  EXPECT_EQ(item_of(merged, 2).size, 8U);
  EXPECT_EQ(merged.ids[1].back(), merged.ids[3].back());
}

TEST(Merge, LearnsAnAmbiguousTargetOnlyFromTheSameStruct) {
  GraphMaker unrelated;
  unrelated.record("item", 8, {});
  const types::Merged merged =
      merge({holder_of(0), holder_of(0, "stranger"), holder_of(4), unrelated.graph});
  EXPECT_THAT(types_named(merged.graph, "holder"), SizeIs(1));
  EXPECT_EQ(item_of(merged, 0).size, 4U);
  EXPECT_EQ(item_of(merged, 1).kind, Kind::forward);
}

TEST(Merge, TurnsSlicesIntoBitFields) {
  GraphMaker unit;
  const TypeId word = unit.derived(Kind::typedef_, unit.integer("int", 4), "word");
  const TypeId slice =
      unit.graph.add({.target = word, .bit_size = 3, .bit_offset = 5, .kind = Kind::slice});
  unit.record("flags", 8, {unit.field("mode", slice, 4)});
  const types::Merged merged = merge({unit.graph});
  const types::Member mode = merged.graph.members_of(merged.ids[0].back()).front();
  EXPECT_EQ(std::tuple(mode.value, mode.bit_size, mode.type),
            std::tuple(37U, 3, merged.ids[0][word]));
}

TEST(Merge, RefusesACycleThroughNoTag) {
  GraphMaker unit;
  unit.pointer(unit.pointer(2));
  EXPECT_THROW(merge({unit.graph}), Error);
}

// Each tag has up to `versions` definitions. A unit takes one of each, or only declares it.
std::vector<Graph> random_program(std::mt19937& random, unsigned versions) {
  const auto tags = static_cast<TypeId>(2 + (random() % 8));
  const auto tag_name = [](TypeId tag) { return std::string(1, static_cast<char>('a' + tag)); };
  const auto seed = random();
  std::vector<Graph> units(2 + (random() % 8));
  for (Graph& graph : units) {
    GraphMaker unit;
    // Tag n has the id n + 1, and the pointer to it the id tags + n + 1.
    for (TypeId tag = 0; tag < tags; ++tag) {
      std::mt19937 source(seed + (tag * 16) + (tag % 3 == 0 ? random() % versions : 0));
      std::vector<types::Member> members(source() % 4);
      for (auto& member : members)
        member = unit.field("to", static_cast<TypeId>(tags + 1 + (source() % tags)));
      random() % 4 == 0 ? unit.forward(tag_name(tag))
                        : unit.record(tag_name(tag), source() % 64, members);
    }
    for (TypeId tag = 0; tag < tags; ++tag) unit.pointer(tag + 1);
    graph = unit.graph;
  }
  return units;
}

// Whether the merged type says all that the unit's does.
bool covers(const Graph& merged, TypeId id, const Graph& unit, TypeId own,
            std::set<std::pair<TypeId, TypeId>>& assumed) {
  if (!assumed.emplace(id, own).second) return true;
  if (merged[id].name != unit[own].name) return false;
  if (unit[own].kind == Kind::forward) return true;
  const auto same_member = [&](const types::Member& one, const types::Member& other) {
    return covers(merged, one.type, unit, other.type, assumed);
  };
  return merged[id].kind == unit[own].kind && merged[id].size == unit[own].size &&
         covers(merged, merged[id].target, unit, unit[own].target, assumed) &&
         std::ranges::equal(merged.members_of(id), unit.members_of(own), same_member);
}

TEST(Merge, LosesNothingThatAnyUnitKnows) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Graph> units = random_program(random, 3);
    const types::Merged merged = merge(units);
    for (std::size_t unit = 0; unit < units.size(); ++unit) {
      std::set<std::pair<TypeId, TypeId>> assumed;
      for (TypeId own = 1; own < units[unit].nodes.size(); ++own) {
        ASSERT_TRUE(covers(merged.graph, merged.ids[unit][own], units[unit], own, assumed)) << seed;
      }
    }
    std::vector<Graph> twice = units;
    twice.insert(twice.end(), units.begin(), units.end());
    ASSERT_EQ(merge(twice).graph.nodes.size(), merged.graph.nodes.size()) << seed;
  }
}

TEST(Merge, LeavesOneOfEachWhereUnitsAgree) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const std::vector<Graph> units = random_program(random, 1);
    ASSERT_EQ(merge(units).graph.nodes.size(), units.front().nodes.size()) << seed;
  }
}

}  // namespace
}  // namespace dverg::test
