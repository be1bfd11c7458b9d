// Records on their way into a file, and the passes over them, in the order in which they run.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "btf/file.h"

namespace dverg::btf {

// Its records have the ids of interned names in place of offsets. A reference with `base_bit` is to
// the base. An enum that is only declared has the size 0.
class Table {
 public:
  static constexpr Id base_bit = 0x8000'0000;

  explicit Table(std::shared_ptr<types::NamePool> pool) : pool_(std::move(pool)) {}

  void reserve(std::size_t records, std::size_t words) {
    starts_.reserve(records);
    words_.reserve(words);
  }
  // Adding invalidates views of records.
  Id add(std::initializer_list<Word> head) { return add(std::span(head)); }
  Id add(std::span<const Word> record) {
    starts_.push_back(static_cast<Word>(words_.size()));
    is_dropped_.push_back(0);
    words_.insert(words_.end(), record.begin(), record.end());
    return end_id() - 1;
  }
  // To the last record.
  void append(std::initializer_list<Word> item) {
    for (const Word word : item) words_.push_back(word);
  }

  Id end_id() const { return static_cast<Id>(starts_.size()); }
  Record operator[](Id id) const { return {&words_[starts_[id]]}; }
  MutableRecord edit(Id id) { return {&words_[starts_[id]]}; }
  bool is_forward(Id id) const {
    const Record record = (*this)[id];
    return record.code() == Code::fwd || (record.code() == Code::enum_ && record.size() == 0);
  }

  bool is_dropped(Id id) const { return is_dropped_[id] != 0; }
  // Drops each record whose entry is not its own id, and has its users use that entry.
  void replace(std::span<const Id> others);

  types::NamePool& pool() const { return *pool_; }
  Word use(types::Name name) {
    if (name.id() >= names_.size()) names_.resize(std::size_t{pool_->size()} * 5 / 4 + 1);
    names_[name.id()] = name;
    return name.id();
  }
  // Empty if no record has it.
  types::Name name(Word id) const { return id < names_.size() ? names_[id] : types::Name(); }

 private:
  std::shared_ptr<types::NamePool> pool_;
  std::vector<Word> words_{void_record.begin(), void_record.end()};
  std::vector<Word> starts_{0};
  std::vector<std::uint8_t> is_dropped_{1};
  std::vector<types::Name> names_;
};

// For hashes that do not outlive the process.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t more) {
  return std::rotl((hash ^ more) * 0x9e37'79b9'7f4a'7c15, 29) + 1;
}

// Throws `Error` if a size, offset or count does not fit its field.
Table encode(const types::Graph& graph, std::span<const Declaration> declarations,
             const WriteOptions& options, types::LoweringReport& report);

// Merges what lowering has made equal, and forwards with their only definition.
void deduplicate(Table& table);

// By the id of a name, its offset in the base, or 0.
std::vector<Word> find_strings(const Table& table, const File& base);
// Replaces the records that the base has too.
void subtract_base(Table& table, const File& base, std::span<const Word> base_strings);

// The records to write, without those that only matter to a user and have none. What a type holds
// comes before it, as the kernel follows only so many references to later records.
std::vector<Id> arrange(const Table& table);

// Copies what the table uses of the base. Named structs, unions and enums lose their members, and
// go with integers, floats and forwards into the returned file, to which the table then refers.
std::string distill(Table& table, const File& base, std::endian order);

std::string serialize(const Table& table, std::span<const Id> ids, std::endian order,
                      const File* base = nullptr, std::span<const Word> base_strings = {});

// Throws `Error` (unsupported), which names the type, unless the kernel would load the file from
// user space. The base is taken to be sound.
void check(const File& file, std::uint8_t pointer_size);

}  // namespace dverg::btf
