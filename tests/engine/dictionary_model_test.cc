// The model of a dictionary is the list of the calls that succeeded and were not taken back. A
// dictionary that got only those must not differ from it, in what it holds or in what it does next.
#include <functional>
#include <random>
#include <sstream>

#include "support/dictionaries.h"

namespace dverg::test {
namespace {

using Call = std::function<TypeId(Dictionary&)>;

const std::array<std::string, 6> names{"", "a", "b", "c", "d", "e"};

class Calls {
 public:
  explicit Calls(unsigned seed) : random_(seed) {}

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

  Call next(const Dictionary& now, const Dictionary& source) {
    const TypeId one = below(now.types().size() + 2);
    const TypeId other = below(now.types().size() + 2);
    const std::string& name = names[below(names.size())];
    const std::uint32_t number = below(40);
    const Visibility seen = below(5) == 0 ? Visibility::hidden : Visibility::root;
    const std::optional size = below(3) == 0 ? std::optional(8UL * number) : std::nullopt;
    const TypeId record = now.find("struct " + names[below(names.size())]).value_or(one);
    const TypeId foreign = below(source.types().size() + 1);
    return [=, &source, choice = below(18)](Dictionary& types) -> TypeId {
      switch (choice) {
        case 0:
          return types.add_integer(name, {.size = 1U << number % 4}, seen);
        case 1:
          return number % 2 == 0 ? types.add_pointer(one) : types.add_const(one);
        case 2:
          return types.add_typedef(name, one, seen);
        case 3:
          return types.add_array({one, number});
        case 4:
          return types.add_function({one, {other}, number % 2 == 0});
        case 5:
          return types.add_struct(name, size, seen);
        case 6:
          return number % 2 == 0 ? types.add_union(name, size, seen) : types.add_enum(name);
        case 7:
          return types.add_forward(TypeKind::struct_, name, seen);
        case 8:
        case 9:
          return types.copy(source, foreign);
        case 10:
          types.set_array(one, {other, number});
          break;
        case 11:
          types.add_enumerator(one, name, number);
          break;
        case 12:
          types.add_variable(name, one);
          break;
        case 13:
          types.set_unit_name(name);
          break;
        case 14:
          types.add_bit_field(record, name, 1 + (number % 3), number);
          break;
        case 15:  // enough members to be indexed
          for (std::uint32_t index = 0; index < number; ++index) {
            const std::string field = name + std::to_string(index);
            if (types.kind(record) != TypeKind::struct_ || types.find_member(record, field))
              continue;
            try {
              types.add_member(record, field, 1);
            } catch (const DictionaryError&) {
              break;
            }
          }
          break;
        default:
          types.add_member(record, name, other, size);
      }
      return no_type;
    };
  }

 private:
  std::mt19937 random_;
};

struct Outcome {
  TypeId id = no_type;
  std::string refusal{};
};

Outcome attempt(const Call& call, Dictionary& types) {
  try {
    return {call(types)};
  } catch (const DictionaryError& error) {
    return {no_type, error.what()};
  }
}

std::string describe(const Dictionary& types) {
  std::ostringstream text;
  for (const TypeId id : types.types()) {
    text << types.spell(id) << ' ' << types.alignment(id).value_or(0) << ' '
         << types.pointer_to(id).value_or(0) << '\n';
  }
  for (const std::string& name : names) {
    for (const char* before : {"", "const ", "struct ", "union ", "enum "})
      text << types.find(before + name).value_or(0) << ' ';
    text << types.find_variable(name).value_or(0) << '\n';
  }
  return text.str() + types.to_bytes();
}

Basic replay(const std::vector<Call>& calls) {
  Basic types;
  for (const Call& call : calls) call(types);
  return types;
}

TEST(DictionaryModel, EqualsAReplayOfTheCallsThatCount) {
  std::size_t undone = 0;
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Calls calls(seed);
    Basic source;
    const Basic plain;
    for (int step = 0; step < 60; ++step) attempt(calls.next(source, plain), source);

    Basic types;
    types.commit();
    Basic model;
    std::vector<Call> history;
    std::size_t committed = 0;
    std::vector<std::pair<Snapshot, std::size_t>> snapshots;
    const auto go_back = [&](std::size_t length, std::size_t snapshot_count) {
      undone += history.size() - length;
      history.resize(length);
      snapshots.resize(snapshot_count);
      model = replay(history);
    };
    for (int step = 0; step < 200 && !HasFailure(); ++step) {
      const std::uint32_t choice = calls.below(100);
      if (choice < 8) {
        snapshots.emplace_back(types.snapshot(), history.size());
      } else if (choice < 13 && !snapshots.empty()) {
        const std::size_t index = calls.below(snapshots.size());
        const Snapshot last = snapshots.back().first;
        types.rollback(snapshots[index].first);
        if (index + 1 != snapshots.size()) EXPECT_REFUSED(types, stale_snapshot, rollback(last));
        go_back(snapshots[index].second, index + 1);
      } else if (choice < 15) {
        types.commit();
        committed = history.size();
        snapshots.clear();
      } else if (choice < 17) {
        types.discard();
        go_back(committed, 0);
      } else {
        const Call call = calls.next(types, source);
        const Outcome outcome = attempt(call, types);
        const Outcome expected = attempt(call, model);
        EXPECT_EQ(outcome.refusal, expected.refusal) << step;
        EXPECT_EQ(outcome.id, expected.id) << step;
        if (outcome.refusal.empty()) {
          history.push_back(call);
        } else {
          model = replay(history);
        }
      }
      EXPECT_EQ(describe(types), describe(model)) << step;
    }
  }
  EXPECT_GT(undone, 1000);
}

}  // namespace
}  // namespace dverg::test
