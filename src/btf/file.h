// The bytes of one BTF file. Opening walks the records once, to find where each starts.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "btf/btf.h"
#include "btf/format.h"

namespace dverg::btf {

class File {
 public:
  struct Source {
    std::shared_ptr<const void> owner{};  // of the bytes, unless they are borrowed
    std::optional<types::DataModel> model{};
    bool is_distilled = false;
  };

  File(const Region& bytes, SharedFile base, Source source);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() = default;

  const File* base() const { return base_.get(); }
  std::endian order() const { return order_; }
  // That of its ELF file.
  const std::optional<types::DataModel>& model() const { return source_.model; }
  bool is_distilled() const { return source_.is_distilled; }

  // Its own ids are from `first_id()` to below `end_id()`.
  Id first_id() const { return first_id_; }
  Id end_id() const { return first_id_ + static_cast<Id>(starts_.size()); }
  // Takes any id below `end_id()`. What the record refers to exists once it has been `verify`d.
  Record operator[](Id id) const {
    if (id >= first_id_) return {words_.data() + starts_[id - first_id_]};
    return id == 0 ? Record{void_record.data()} : (*base_)[id];
  }
  // Throws `Error` if the record refers to a type or string that does not exist.
  void verify(Id id) const;

  std::string_view own_strings() const { return strings_; }
  Word end_of_strings() const { return first_string_ + static_cast<Word>(strings_.size()); }
  // Takes any offset below `end_of_strings()`.
  const char* string(Word offset) const {
    return offset >= first_string_ ? &strings_[offset - first_string_] : base_->string(offset);
  }

  [[noreturn]] void fail(Id id, std::string_view cause,
                         ErrorCode code = ErrorCode::malformed) const;

 private:
  void find_records();
  void attach(SharedFile base);
  void verify_base() const;

  Source source_;
  ErrorPlace place_;  // of the records
  SharedFile base_;
  std::endian order_ = std::endian::native;
  std::vector<Word> copy_;  // of records that are misaligned, or in the other byte order
  std::span<const Word> words_;
  std::vector<Word> starts_;
  std::string_view strings_;
  Id first_id_ = 1;
  Word first_string_ = 0;
};

}  // namespace dverg::btf
