
#include <numeric>

#include "base/hash_map.h"
#include "btf/table.h"

namespace dverg::btf {

std::string distill(Table& table, const File& base, std::endian order) {
  std::vector<Id> users = arrange(table);
  std::vector<Id> stubs;
  HashMap<Id, Id> copies;
  const auto copy = [&](Id id) {
    base.verify(id);
    const Record record = base[id];
    std::vector<Word> words(record.all().begin(), record.all().end());
    const Code code = record.code();
    const bool is_tagged = record.name() != 0 && (is_composite(code) || is_enum(code));
    if (is_tagged) words = {record.name(), info_word(record.tag(), 0, false), record.size()};
    const MutableRecord result{words.data()};
    result.for_each_name(
        [&](Word& name) { name = table.use(table.pool().intern(base.string(name))); });
    result.for_each_type([](Word& used) { used |= used != 0 ? Table::base_bit : 0; });
    const bool is_stub =
        is_tagged || code == Code::int_ || code == Code::float_ || code == Code::fwd;
    return (is_stub ? stubs : users).emplace_back(table.add(words));
  };

  std::vector<Word> words;
  for (std::size_t done = 0; done < users.size();) {
    const Id user = users[done++];
    words.assign(table[user].all().begin(), table[user].all().end());
    MutableRecord{words.data()}.for_each_type([&](Word& used) {
      if ((used & Table::base_bit) == 0) return;
      const auto [found, is_new] = copies.try_emplace(used);
      if (is_new) found->second = copy(used & ~Table::base_bit);
      used = found->second;
    });
    std::ranges::copy(words, table.edit(user).words);
  }

  std::string bytes = serialize(table, stubs, order);
  std::vector<Id> others(table.end_id());
  std::iota(others.begin(), others.end(), 0);
  for (Id number = 0; const Id stub : stubs) others[stub] = ++number | Table::base_bit;
  table.replace(others);
  return bytes;
}

}  // namespace dverg::btf
