// The rules by which Linux loads BTF from user space. They include those for its own and modules'.
#include <algorithm>

#include "base/format.h"
#include "base/limits.h"
#include "btf/names.h"
#include "btf/table.h"

namespace dverg::btf {
namespace {

bool is_regular(Record integer) {
  return integer.int_offset() == 0 && integer.int_bits() >= 8 &&
         std::has_single_bit(integer.int_bits());
}

class Checker {
 public:
  Checker(const File& file, Word pointer_size)
      : file_(&file),
        pointer_size_(pointer_size),
        states_(file.end_id()),
        is_valid_name_(file.end_of_strings()) {}

  void run() {
    for (id_ = file_->first_id(); id_ < file_->end_id(); ++id_) {
      file_->verify(id_);
      check_names((*file_)[id_]);
      check_fields((*file_)[id_]);
    }
    for (id_ = file_->first_id(); id_ < file_->end_id(); ++id_) {
      const Record record = (*file_)[id_];
      if (record.code() == Code::func_proto) {
        record.for_each_type([&](Id used) { follow(used, Walk::open, 0); });
      }
      follow(id_, Walk::open, 0);
      check_uses(record);
    }
  }

 private:
  enum class State : std::uint8_t { unseen, open, done };
  enum class Walk : std::uint8_t { open, pointers, values };

  void require(bool holds, std::string_view rule) const {
    if (!holds) [[unlikely]]
      fail(rule);
  }

  // An unnamed type is known by a named one that leads to it.
  [[noreturn]] void fail(std::string_view rule) const {
    Id named = id_;
    for (unsigned step = 0; step < longest_chain && (*file_)[named].name() == 0; ++step) {
      const Id wanted = named;
      for (Id user = file_->first_id(); user < file_->end_id() && named == wanted; ++user)
        (*file_)[user].for_each_type([&](Id used) { named = used == wanted ? user : named; });
    }
    const Record record = (*file_)[named];
    std::string subject = format("{} {}", record.form().word, file_->string(record.name()));
    if (record.name() == 0) subject = format("type {}", id_);
    if (named != id_) subject = format("an unnamed {} in {}", (*file_)[id_].form().word, subject);
    throw Error(ErrorCode::unsupported, format("the kernel would refuse {}: {}", subject, rule));
  }

  void check_name(Word offset, bool with_dots = false) {
    if (is_valid_name_[offset]) return;
    require(is_valid_name(file_->string(offset), with_dots), "a name is not an identifier");
    is_valid_name_[offset] = !with_dots;
  }

  void check_names(Record record) {
    const Code code = record.code();
    if (code == Code::decl_tag || code == Code::type_tag) {
      require(*file_->string(record.name()) != 0, "a tag has no text");
    } else if (code == Code::var || code == Code::datasec) {
      check_name(record.name(), true);
    } else if (code == Code::typedef_ || code == Code::fwd || code == Code::func ||
               (record.tag() != Code::void_ && record.name() != 0)) {
      check_name(record.name());
    } else if (code != Code::int_ && code != Code::float_) {
      require(record.name() == 0, "its kind takes no name");
    }
    if (!record.form().items_have_names) return;
    for (Word index = 0; index < record.count(); ++index) {
      if (*record.item(index) != 0 || is_enum(code)) check_name(*record.item(index));
    }
  }

  void check_fields(Record record) const {
    require(record.count() <= most_items, "it has too many parts");
    const Word size = record.size();
    switch (record.code()) {
      case Code::int_: {
        const Word bits = record.int_offset() + record.int_bits();
        require(bits <= 128 && (bits + 7) / 8 <= size, "its bits do not fit");
        require(std::popcount(record.int_encoding()) <= 1, "it has several encodings");
        return;
      }
      case Code::float_:
        require(size == 12 || (std::has_single_bit(size) && size >= 2 && size <= 16),
                "no float has its size");
        return;
      case Code::enum_:
      case Code::enum64:
        require(std::has_single_bit(size) && size <= 8, "no enum has its size");
        return;
      case Code::func:
        require(record.count() <= 1, "it is external");
        return;
      case Code::var:
        require(record.extra() <= 1, "it is external");
        return;
      default:
        return;
    }
  }

  // The kernel resolves a type on a short stack, which holds a chain of pointers or one of types
  // held by value, whichever it meets first.
  void follow(Id id, Walk walk, unsigned depth) {
    if (id < file_->first_id() || states_[id] == State::done) return;
    const Record record = (*file_)[id];
    const Code code = record.code();
    const Walk own = code == Code::ptr                           ? Walk::pointers
                     : code == Code::array || is_composite(code) ? Walk::values
                                                                 : Walk::open;
    if (own == Walk::open ? !is_modifier(code) && !is_declaration(code)
                          : walk != Walk::open && walk != own)
      return;
    require(states_[id] == State::unseen, "it holds itself");
    require(depth < longest_chain, "it is nested too deeply");
    states_[id] = State::open;
    record.for_each_type([&](Id used) { follow(used, own == Walk::open ? walk : own, depth + 1); });
    states_[id] = State::done;
  }

  Record at(Id id) const {
    if (id < file_->first_id()) file_->verify(id);
    return (*file_)[id];
  }
  Record resolved(Id id) const {
    for (unsigned depth = 0; is_modifier(at(id).code()); ++depth) {
      require(depth < limits::type_depth, "it is nested too deeply");
      id = at(id).target();
    }
    return at(id);
  }

  std::uint64_t size_of(Id id) const {
    std::uint64_t count = 1;
    for (unsigned depth = 0;; ++depth) {
      const Record type = resolved(id);
      const Code code = type.code();
      if (code != Code::array) {
        require(code == Code::ptr || code == Code::int_ || code == Code::float_ ||
                    is_composite(code) || is_enum(code),
                "it uses a type that has no size");
        return count * (code == Code::ptr ? pointer_size_ : type.size());
      }
      require(depth < limits::type_depth, "it is nested too deeply");
      count = std::min(count * type.length(), std::uint64_t{~Word{0}});
      id = type.target();
    }
  }

  void check_uses(Record record) {
    const Code code = record.code();
    if (is_composite(code)) {
      for (Word index = 0; index < record.count(); ++index) check_member(record, index);
    } else if (code == Code::array) {
      const Record index = resolved(record.index_type());
      require(index.code() == Code::int_ && is_regular(index), "its index is no plain integer");
      const Record element = resolved(record.target());
      require(element.code() != Code::int_ || is_regular(element), "its element is a bit-field");
      require(size_of(id_) <= ~Word{0}, "it has 4 GiB or more");
    } else if (code == Code::func_proto) {
      check_prototype(record);
    } else if (code == Code::ptr || is_modifier(code)) {
      const Code target = at(record.target()).code();
      require(!is_declaration(target), "it refers to something that is not a type");
      require(target != Code::type_tag || code == Code::ptr || code == Code::type_tag,
              "a type tag comes after a typedef or qualifier");
    } else if (code == Code::datasec) {
      check_section(record);
    } else if (is_declaration(code)) {
      check_declaration(record);
    }
  }

  void check_member(Record record, Word index) const {
    const auto [offset, width] = record.place(index);
    require(record.code() == Code::struct_ || offset == 0, "a member does not start at 0");
    require(index == 0 || record.place(index - 1).offset <= offset, "its members are out of order");
    const Id id = record.item(index)[1];
    const Record type = resolved(id);
    std::uint64_t start = offset;
    std::uint64_t bits = width != 0 ? width : 8 * size_of(id);
    if (type.code() == Code::int_ && !record.flag()) {
      start += type.int_offset();
      bits = type.int_bits();
    } else if (width == 0) {
      require(offset % 8 == 0, "a member does not start at a byte");
    } else {
      require(type.code() == Code::int_ ? width <= type.int_bits()
                                        : is_enum(type.code()) && width <= 32,
              "a bit-field does not suit its type");
    }
    if (type.code() == Code::int_) {
      require(!record.flag() || is_regular(type), "it mixes two styles of bit-fields");
      require((start % 8) + bits <= 128, "a bit-field spans more than 16 bytes");
    } else if (type.code() == Code::float_) {
      require(offset / 8 % std::min(type.size(), pointer_size_) == 0, "a float is misaligned");
    }
    require((start + bits + 7) / 8 <= record.size(), "a member ends past its end");
  }

  void check_prototype(Record record) const {
    if (record.target() != 0) size_of(record.target());
    for (Word index = 0; index < record.count(); ++index) {
      const Word* item = record.item(index);
      if (index + 1 != record.count() || item[0] != 0 || item[1] != 0) size_of(item[1]);
    }
  }

  void check_declaration(Record record) const {
    Record target = at(record.target());
    if (record.code() == Code::var) {
      size_of(record.target());
    } else if (record.code() == Code::func) {
      require(target.code() == Code::func_proto, "it has no prototype");
      for (Word index = 0; index < target.count(); ++index)
        require(target.item(index)[0] != 0 || target.item(index)[1] == 0,
                "a parameter has no name");
    } else {
      const Code code = target.code();
      require(
          is_composite(code) || code == Code::func || code == Code::var || code == Code::typedef_,
          "its target takes no tags");
      if (code == Code::func) target = at(target.target());
      require(record.extra() == ~Word{0} || record.extra() < target.count(),
              "it is on a member or parameter that does not exist");
    }
  }

  void check_section(Record record) const {
    require(record.size() != 0, "it is empty");
    std::uint64_t end = 0;
    for (Word index = 0; index < record.count(); ++index) {
      const Word* item = record.item(index);
      require(at(item[0]).code() == Code::var, "it lists something that is not a variable");
      require(item[1] >= end, "its variables overlap");
      end = std::uint64_t{item[1]} + item[2];
      require(item[2] != 0 && end <= record.size(), "a variable is empty, or past its end");
      require(item[2] >= size_of(at(item[0]).target()), "a variable is smaller than its type");
    }
  }

  const File* file_;
  Word pointer_size_;
  Id id_ = 0;
  std::vector<State> states_;
  std::vector<bool> is_valid_name_;  // by offset
};

}  // namespace

void check(const File& file, std::uint8_t pointer_size) { Checker(file, pointer_size).run(); }

}  // namespace dverg::btf
