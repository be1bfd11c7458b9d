#include "btf/file.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/cursor.h"
#include "base/format.h"
#include "base/read_file.h"

namespace dverg::btf {
namespace {

SharedFile open_sections(const elf::File& file, SharedFile base,
                         const std::shared_ptr<const void>& owner) {
  const elf::Section* section = file.find_section(section_name);
  if (section == nullptr) throw Error(ErrorCode::not_found, "it has no BTF", {.file = file.path()});
  const types::DataModel model{file.address_size(), file.machine(), file.order()};
  if (const elf::Section* distilled = file.find_section(base_section_name)) {
    base = std::make_shared<const File>(file.contents(*distilled), nullptr,
                                        File::Source{owner, model, true});
  }
  // Relocating would turn the offsets of variables in their sections into addresses.
  const Region stored({file.path(), section_name}, file.stored_bytes(*section), file.order());
  return std::make_shared<const File>(section->is_compressed() ? file.contents(*section) : stored,
                                      std::move(base), File::Source{owner, model});
}

}  // namespace

bool may_be_btf(Bytes bytes) {
  return bytes.size() >= sizeof magic && (load<std::uint16_t>(bytes.data()) == magic ||
                                          load<std::uint16_t>(bytes.data()) == byte_swapped(magic));
}

Pages load_file(const std::string& path) {
  struct statfs system{};
  const bool is_in_sysfs = ::statfs(path.c_str(), &system) == 0 && system.f_type == SYSFS_MAGIC;
  return is_in_sysfs ? Pages::copy_of(as_bytes(read_file(path))) : Pages::of_file(path);
}

SharedFile open(const std::string& path, SharedFile base) {
  return open(path, load_file(path), std::move(base));
}

SharedFile open(const std::string& path, Pages pages, SharedFile base) {
  if (may_be_btf(pages.bytes())) {
    const auto owner = std::make_shared<const Pages>(std::move(pages));
    return std::make_shared<const File>(Region({.file = path}, owner->bytes(), std::endian::native),
                                        std::move(base), File::Source{owner});
  }
  const auto file = std::make_shared<const elf::File>(path, std::move(pages));
  return open_sections(*file, std::move(base), file);
}

SharedFile open(const elf::File& file, SharedFile base) {
  return open_sections(file, std::move(base), nullptr);
}

SharedFile open(const Region& bytes, SharedFile base) {
  return std::make_shared<const File>(bytes, std::move(base), File::Source{});
}

File::File(const Region& bytes, SharedFile base, Source source) : source_(std::move(source)) {
  if (!may_be_btf(bytes.bytes())) bytes.fail(ErrorCode::wrong_format, 0, "it is not BTF");
  order_ = bytes.bytes()[0] == magic >> 8 ? std::endian::big : std::endian::little;
  const Region region(bytes.name(), bytes.bytes(), order_);
  Cursor header(region, sizeof magic);
  if (const unsigned found = header.u8(); found != version)
    region.fail(ErrorCode::unsupported, 2, format("BTF version {} is not supported", found));
  if (const unsigned flags = header.u8(); flags != 0)
    region.fail(ErrorCode::unsupported, 3, format("the BTF flags {:#x} are not supported", flags));
  const std::uint64_t length = header.u32();
  if (length < header_size) region.fail(ErrorCode::malformed, 4, "the header is too short");
  const auto take_part = [&](std::string_view what) {
    const std::uint64_t field = header.offset();
    const std::uint64_t start = length + header.u32();
    const std::uint64_t size = header.u32();
    if (start + size > region.size())
      region.fail(ErrorCode::truncated, field, format("the {} run past the end", what));
    return region.bytes(start, size);
  };
  const Bytes records = take_part("types");
  strings_ = as_text(take_part("strings"));
  if (records.size() % sizeof(Word) != 0)
    region.fail(ErrorCode::malformed, 12, "the types end in the middle of a word");
  if (!strings_.empty() && strings_.back() != 0) {
    region.fail(ErrorCode::malformed, region.offset_of(&as_bytes(strings_).back()),
                "the last string has no end");
  }
  place_ = {std::string(region.name().file), std::string(region.name().section),
            region.offset_of(records.data())};

  const std::size_t count = records.size() / sizeof(Word);
  if (order_ == std::endian::native &&
      reinterpret_cast<std::uintptr_t>(records.data()) % alignof(Word) == 0) {
    words_ = {reinterpret_cast<const Word*>(records.data()), count};
  } else {
    copy_.resize(count);
    for (std::size_t i = 0; i < count; ++i) copy_[i] = load<Word>(&records[4 * i], order_);
    words_ = copy_;
  }
  // The empty string comes first, unless the base has it.
  if (strings_.empty() || strings_.front() != 0) attach(std::move(base));
  find_records();
  if (base_) verify_base();
}

void File::attach(SharedFile base) {
  const ErrorPlace place{place_.file, place_.section};
  if (!base) {
    throw Error(ErrorCode::missing_file,
                "it is split BTF, which needs its base, such as the kernel's BTF for a module",
                place);
  }
  if (base->base() != nullptr)
    throw Error(ErrorCode::unsupported, "its base is itself split BTF", place);
  if (base->order() != order_)
    throw Error(ErrorCode::mismatch, "its base has the other byte order", place);
  first_id_ = base->end_id();
  first_string_ = base->end_of_strings();
  base_ = std::move(base);
}

void File::find_records() {
  starts_.reserve(words_.size() / void_record.size());
  for (std::size_t at = 0; at < words_.size();) {
    const Id id = end_id();
    starts_.push_back(static_cast<Word>(at));
    const std::size_t left = words_.size() - at;
    if (left < void_record.size()) fail(id, "is cut off", ErrorCode::truncated);
    const Record record{&words_[at]};
    if (record.code() == Code::void_ || record.code() > Code::enum64) {
      fail(id, format("has the unknown kind {}", static_cast<unsigned>(record.code())),
           ErrorCode::unsupported);
    }
    if (record.all().size() > left) fail(id, "is cut off", ErrorCode::truncated);
    at += record.all().size();
  }
}

// With any other base, offsets fall into the middle of strings, and ids on the wrong kinds.
void File::verify_base() const {
  constexpr std::string_view verdict = "so the base is not the one that this BTF was split from";
  for (Id id = first_id_; id < end_id(); ++id) {
    const Record record = (*this)[id];
    record.for_each_name([&](Word offset) {
      if (offset >= end_of_strings() || (offset != 0 && *string(offset - 1) != 0))
        fail(id, format("has a name where no string starts, {}", verdict), ErrorCode::mismatch);
    });
    record.for_each_type([&](Id used) {
      if (used >= end_id() ||
          (record.code() == Code::func && (*this)[used].code() != Code::func_proto) ||
          (!is_declaration(record.code()) && is_declaration((*this)[used].code())))
        fail(id, format("cannot refer to type {}, {}", used, verdict), ErrorCode::mismatch);
    });
  }
}

void File::verify(Id id) const {
  if (id != 0 && id < first_id_) {
    base_->verify(id);
    return;
  }
  const Record record = (*this)[id];
  record.for_each_name([&](Word offset) {
    if (offset >= end_of_strings()) fail(id, "has a name past the end of the strings");
  });
  record.for_each_type([&](Id used) {
    if (used >= end_id()) fail(id, format("refers to type {}, which does not exist", used));
  });
}

void File::fail(Id id, std::string_view cause, ErrorCode code) const {
  if (id < first_id_) base_->fail(id, cause, code);
  ErrorPlace place = place_;
  place.offset = place.offset.value_or(0) + (sizeof(Word) * starts_[id - first_id_]);
  throw Error(code, format("type {} {}", id, cause), std::move(place));
}

}  // namespace dverg::btf
