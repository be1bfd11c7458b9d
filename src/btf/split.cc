// Finds a module's records in its base.
//
// A struct, union or enum is the base's if everything that it leads to agrees, where a forward on
// either side agrees with any definition of its name. All pairs start as agreeing, and each that
// does not takes down those that need it. Every other record is then looked up by its exact words,
// so the module's own pointers keep their own definitions.

#include <algorithm>

#include "base/hash_map.h"
#include "base/limits.h"
#include "btf/table.h"

namespace dverg::btf {
namespace {

// Writers differ in these, for one and the same type.
void blur(std::vector<Word>& words) {
  const Record record{words.data()};
  if (record.code() == Code::int_) words[3] &= 0xff'ffff;  // the sign of a char
  if (record.code() == Code::array) words[4] = 0;          // the index type
  if (is_enum(record.code())) words[1] = info_word(record.code(), record.count(), false);
}

std::uint64_t key_of(Record record) {
  if (record.name() != 0) return mix(0, record.name());
  if (record.code() == Code::array) return mix(mix(1, record.target()), record.length());
  std::uint64_t key = mix(mix(static_cast<Word>(record.code()), record.count()), record.size());
  if (record.code() == Code::func_proto) {
    for (const Word word : record.all().subspan(3)) key = mix(key, word);
  }
  if (record.tag() != Code::void_ && record.count() != 0) key = mix(key, *record.item(0));
  return key;
}

class Matcher {
 public:
  Matcher(const Table& table, const File& base, std::span<const Word> strings)
      : table_(&table), base_(&base), strings_(strings), results_(table.end_id()) {}

  std::vector<Id> run() && {
    index_base();
    match_definitions();
    for (Id id = 1; id < results_.size(); ++id) {
      if (table_->is_dropped(id)) results_[id] = id;
      settle(id);
    }
    return std::move(results_);
  }

 private:
  struct Pair {
    Id own;
    Id other;
    std::uint32_t last_user = 0;  // in `uses_`
    bool agrees = true;
  };
  struct Use {
    std::uint32_t user;
    std::uint32_t earlier;
  };

  // Leaves out the records whose name the module does not have, which are most.
  void index_base() {
    std::vector<bool> is_wanted(base_->end_of_strings());
    for (const Word offset : strings_) is_wanted[offset] = true;
    const auto wanted = [&](Word offset) { return offset < is_wanted.size() && is_wanted[offset]; };
    next_.resize(base_->end_id());
    for (Id id = base_->end_id() - 1; id != 0; --id) {
      const Record record = (*base_)[id];
      const bool has_names = record.form().items_have_names && record.count() != 0;
      if (!wanted(record.name()) || (record.name() == 0 && has_names && !wanted(*record.item(0))))
        continue;
      next_[id] = std::exchange(bucket(record), id);
    }
  }
  Id& bucket(Record record) { return buckets_[key_of(record) % buckets_.size()]; }

  // Puts the record into `own_`, with the base's offsets. False if the base lacks one of its names.
  bool translate(Id id) {
    const std::span all = (*table_)[id].all();
    own_.assign(all.begin(), all.end());
    bool is_whole = true;
    MutableRecord{own_.data()}.for_each_name([&](Word& name) {
      is_whole &= name == 0 || strings_[name] != 0;
      name = strings_[name];
    });
    blur(own_);
    return is_whole;
  }

  // Compares with `own_`.
  bool is_same(Id other, bool with_types) {
    const Record record = (*base_)[other];
    if (record.name() != own_[0] || record.all().size() != own_.size()) return false;
    other_.assign(record.all().begin(), record.all().end());
    blur(other_);
    if (other_[1] != own_[1]) return false;
    if (!with_types) {
      MutableRecord{other_.data()}.for_each_type(
          [&](Word& used) { used = own_[static_cast<std::size_t>(&used - other_.data())]; });
    }
    return own_ == other_;
  }

  static bool is_forward(Record record) {
    return record.code() == Code::fwd || (record.code() == Code::enum_ && record.count() == 0);
  }

  std::uint32_t pair_of(Id own, Id other) {
    const auto [found, is_new] = numbers_.try_emplace(std::uint64_t{own} << 32 | other,
                                                      static_cast<std::uint32_t>(pairs_.size()));
    if (is_new) {
      if (pairs_.size() == limits::type_versions * limits::type_versions)
        throw Error(ErrorCode::limit, "too many types resemble those of the base");
      pairs_.push_back({own, other});
    }
    return found->second;
  }

  void require(std::uint32_t user, Id own, Id other) {
    if (own == 0 && other == 0) return;
    const std::uint32_t needed = pair_of(own, other);
    uses_.push_back({user, pairs_[needed].last_user});
    pairs_[needed].last_user = static_cast<std::uint32_t>(uses_.size() - 1);
  }

  // Whether the two agree by themselves. Notes what else must.
  bool compare(std::uint32_t pair) {
    const Id id = pairs_[pair].own;
    const Id other_id = pairs_[pair].other;
    base_->verify(other_id);
    const Record own = (*table_)[id];
    Record other = (*base_)[other_id];
    if (table_->is_forward(id) || (is_forward(other) && other.name() != 0)) {
      return own.tag() == other.tag() && other.name() != 0 && strings_[own.name()] == other.name();
    }
    if (own.code() == Code::array && other.code() == Code::array) {
      // The base's writer may not have flattened it.
      Word length = other.length();
      for (unsigned depth = 0; depth < limits::type_depth; ++depth) {
        if ((*base_)[other.target()].code() != Code::array) break;
        base_->verify(other.target());
        other = (*base_)[other.target()];
        length *= other.length();
      }
      require(pair, own.target(), other.target());
      return own.length() == length;
    }
    if (!translate(id) || !is_same(other_id, false)) return false;
    own.for_each_type(
        [&](const Word& used) { require(pair, used, other.words[&used - own.words]); });
    return true;
  }

  void match_definitions() {
    pairs_.reserve(2 * results_.size());
    numbers_.reserve(results_.size());
    for (Id id = 1; id < results_.size(); ++id) {
      if (table_->is_dropped(id) || (*table_)[id].tag() == Code::void_) continue;
      results_[id] = id;
      if (!translate(id)) continue;
      if (table_->is_forward(id)) {
        match_forward(id);
        continue;
      }
      for (Id other = bucket({own_.data()}); other != 0; other = next_[other]) {
        if (is_same(other, false)) pair_of(id, other);
      }
    }
    const std::size_t candidates = pairs_.size();
    std::vector<std::uint32_t> fallen;
    for (std::uint32_t pair = 0; pair < pairs_.size(); ++pair) {
      if (!compare(pair)) fallen.push_back(pair);
    }
    while (!fallen.empty()) {
      Pair& pair = pairs_[fallen.back()];
      fallen.pop_back();
      if (!std::exchange(pair.agrees, false)) continue;
      for (std::uint32_t use = pair.last_user; use != 0; use = uses_[use].earlier)
        fallen.push_back(uses_[use].user);
    }
    for (const Pair& pair : std::span(pairs_).first(candidates)) {
      if (pair.agrees && results_[pair.own] == pair.own)
        results_[pair.own] = pair.other | Table::base_bit;
    }
  }

  // The base's only definition, or else its forward.
  void match_forward(Id id) {
    const Record own{own_.data()};
    Id forward = 0;
    Id definition = 0;
    unsigned definitions = 0;
    for (Id other = bucket(own); other != 0; other = next_[other]) {
      const Record record = (*base_)[other];
      if (record.name() != own.name() || record.tag() != own.tag()) continue;
      (is_forward(record) ? forward : definition) = other;
      definitions += is_forward(record) ? 0 : 1;
    }
    const Id found = definitions == 1 ? definition : forward;
    if (found != 0) results_[id] = found | Table::base_bit;
  }

  // Every cycle passes through a definition, and deduplication has bounded the depth.
  Id settle(Id id) {
    if (id == 0 || results_[id] != 0) return results_[id];
    const Record record = (*table_)[id];
    results_[id] = id;
    bool may_match = record.code() != Code::var;
    record.for_each_type([&](Id used) { may_match &= settle(used) != used || used == 0; });
    if (!may_match || !translate(id)) return id;
    MutableRecord{own_.data()}.for_each_type(
        [&](Word& used) { used = results_[used] & ~Table::base_bit; });
    for (Id other = bucket({own_.data()}); other != 0; other = next_[other]) {
      if (is_same(other, true)) return results_[id] = other | Table::base_bit;
    }
    return id;
  }

  const Table* table_;
  const File* base_;
  std::span<const Word> strings_;
  std::vector<Id> results_;  // 0 until known
  std::vector<Id> buckets_ = std::vector<Id>(0x8000);
  std::vector<Id> next_;
  std::vector<Pair> pairs_;
  std::vector<Use> uses_{Use{}};
  HashMap<std::uint64_t, std::uint32_t> numbers_;
  std::vector<Word> own_;
  std::vector<Word> other_;
};

}  // namespace

std::vector<Word> find_strings(const Table& table, const File& base) {
  std::vector<Word> offsets(table.pool().size() + 1);
  const std::string_view all = base.own_strings();
  for (std::size_t at = 1; at < all.size();) {
    const std::string_view text = &all[at];
    const Word id = table.pool().find(text).id();
    if (id != 0 && id < offsets.size() && offsets[id] == 0) offsets[id] = static_cast<Word>(at);
    at += text.size() + 1;
  }
  return offsets;
}

void subtract_base(Table& table, const File& base, std::span<const Word> base_strings) {
  table.replace(Matcher(table, base, base_strings).run());
}

}  // namespace dverg::btf
