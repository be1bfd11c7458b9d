// The graph had no duplicates, so few records have a twin. A hash in which a named struct, union or
// enum stands for its name alone finds the suspects in one pass. Only those are then compared
// exactly: they start as equal, and are split until all in a class refer to the same classes.

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "base/stack.h"
#include "btf/table.h"

namespace dverg::btf {
namespace {

class Twins {
 public:
  explicit Twins(const Table& table) : table_(&table), hashes_(table.end_id()) {}

  std::vector<Id> find() {
    find_suspects();
    HashMap<Id, Id> definitions;  // of forwards
    do {
      classes_ = suspected_;
      while (split(definitions)) {
      }
    } while (resolve_forwards(definitions));
    for (const auto& [forward, definition] : definitions) classes_[forward] = classes_[definition];
    return std::move(classes_);
  }

 private:
  static std::uint64_t tag_key(Record record) {
    return std::uint64_t{record.name()} << 8 | static_cast<std::uint8_t>(record.tag());
  }
  static bool is_tagged(Record record) { return record.name() != 0 && record.tag() != Code::void_; }

  std::uint64_t hash_of(Id id, unsigned depth) {
    if (hashes_[id] != 0) return hashes_[id];
    check_stack(depth);
    if (depth > 4 * limits::type_depth)
      throw Error(ErrorCode::limit, "types are nested too deeply");
    const Record record = (*table_)[id];
    std::uint64_t hash = record.code() == Code::var ? id : 0;
    const Word* next = record.words;
    record.for_each_type([&](const Word& used) {
      for (; next != &used; ++next) hash = mix(hash, *next);
      ++next;
      const Record target = (*table_)[used];
      hash = mix(hash, is_tagged(target) ? tag_key(target) : hash_of(used, depth + 1));
    });
    for (const Word* end = std::to_address(record.all().end()); next != end; ++next)
      hash = mix(hash, *next);
    return hashes_[id] = hash | 1;
  }

  void find_suspects() {
    suspected_.resize(table_->end_id());
    std::vector<Id> slots(std::bit_ceil(2 * suspected_.size()));
    std::vector<bool> has_twin(suspected_.size());
    for (Id id = 1; id < suspected_.size(); ++id) {
      const std::uint64_t hash = hash_of(id, 0);
      std::size_t slot = hash >> 1;
      const auto at = [&]() -> Id& { return slots[slot & (slots.size() - 1)]; };
      while (at() != 0 && hashes_[at()] != hash) ++slot;
      if (at() == 0) at() = id;
      suspected_[id] = at();
      if (at() != id) has_twin[id] = has_twin[at()] = true;
    }
    for (Id id = 1; id < suspected_.size(); ++id) {
      if (has_twin[id]) suspects_.push_back(id);
      if (is_tagged((*table_)[id])) tagged_.push_back(id);
    }
  }

  // A class is named by its first record. Returns whether any was split.
  bool split(const HashMap<Id, Id>& definitions) {
    const auto class_of = [&](Id id) {
      const auto found = definitions.find(id);
      return classes_[found != definitions.end() ? found->second : id];
    };
    const auto spell = [&](Id id, std::vector<Word>& words) {
      const std::span all = (*table_)[id].all();
      words.assign(all.begin(), all.end());
      MutableRecord{words.data()}.for_each_type([&](Word& used) { used = class_of(used); });
      words.push_back(classes_[id]);
    };
    HashMap<std::vector<Word>, Id> new_classes;
    std::vector<std::pair<Id, Id>> moves;
    std::vector<Word> own;
    std::vector<Word> first;
    for (const Id id : suspects_) {
      if (classes_[id] == id) continue;
      spell(id, own);
      spell(classes_[id], first);
      if (own != first) moves.emplace_back(id, new_classes.try_emplace(own, id).first->second);
    }
    for (const auto& [id, to] : moves) classes_[id] = to;
    return !moves.empty();
  }

  // Returns whether any more were resolved.
  bool resolve_forwards(HashMap<Id, Id>& definitions) const {
    constexpr Id several = ~Id{0};
    HashMap<std::uint64_t, Id> by_tag;
    for (const Id id : tagged_) {
      if (table_->is_forward(id)) by_tag.emplace(tag_key((*table_)[id]), 0);
    }
    for (const Id id : tagged_) {
      if (classes_[id] != id || table_->is_forward(id)) continue;
      const auto found = by_tag.find(tag_key((*table_)[id]));
      if (found != by_tag.end()) found->second = found->second == 0 ? id : several;
    }
    const std::size_t before = definitions.size();
    for (const Id id : tagged_) {
      const Id only = table_->is_forward(id) ? by_tag[tag_key((*table_)[id])] : 0;
      if (only != 0 && only != several) definitions.emplace(id, only);
    }
    return definitions.size() != before;
  }

  const Table* table_;
  std::vector<std::uint64_t> hashes_;
  std::vector<Id> suspected_;  // by record, the first with its hash
  std::vector<Id> suspects_;
  std::vector<Id> tagged_;
  std::vector<Id> classes_;
};

}  // namespace

void deduplicate(Table& table) { table.replace(Twins(table).find()); }

}  // namespace dverg::btf
