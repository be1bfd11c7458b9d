#include "elf/section_writer.h"

#include <algorithm>
#include <utility>

#include "base/format.h"

namespace dverg::elf {
namespace {

constexpr std::uint64_t alignment = 8;

template <typename FileHeader, typename SectionHeader>
class SectionWriter {
 public:
  SectionWriter(const File& file, std::span<const NewSection> sections)
      : file_(&file),
        sections_(sections),
        old_(file.whole().bytes()),
        header_(load<FileHeader>(old_.data())),
        headers_(file.sections().size()) {
    if (!headers_.empty() && get(header_.e_shentsize) != sizeof(SectionHeader)) {
      refuse(ErrorCode::malformed, "its section headers have an unusual size");
    }
    for (std::size_t i = 0; i < headers_.size(); ++i) {
      headers_[i] = load<SectionHeader>(&old_[get(header_.e_shoff) + (i * sizeof(SectionHeader))]);
    }
    if (headers_.empty()) headers_.emplace_back();
    find_names();
  }

  void copy(const std::function<void(std::string_view)>& write) {
    const std::uint64_t kept = kept_size();
    std::uint64_t names_at = kept;
    for (const NewSection& added : sections_) {
      SectionHeader& section = claim_section(added);
      set(section.sh_type, SHT_PROGBITS);
      set(section.sh_addralign, 1);
      set(section.sh_offset, align_up(names_at, alignment));
      set(section.sh_size, added.contents.size());
      names_at = align_up(names_at, alignment) + added.contents.size();
    }

    set(headers_[names_index_].sh_offset, names_at);
    set(headers_[names_index_].sh_size, names_.size());
    const std::uint64_t headers_at = align_up(names_at + names_.size(), alignment);
    describe_headers(headers_at);

    write(text_of(&header_, 1));
    write(as_text(old_.first(kept).subspan(sizeof header_)));
    std::uint64_t end = kept;
    for (const NewSection& added : sections_) {
      write(std::string(align_up(end, alignment) - end, '\0'));
      write(added.contents);
      end = align_up(end, alignment) + added.contents.size();
    }
    names_.resize(headers_at - names_at);
    write(names_);
    write(text_of(headers_.data(), headers_.size()));
  }

 private:
  template <typename T>
  static std::string_view text_of(const T* items, std::size_t count) {
    return {reinterpret_cast<const char*>(items), count * sizeof(T)};
  }
  template <typename T>
  T get(T field) const {
    return file_->order() == std::endian::native ? field : byte_swapped(field);
  }
  template <typename T>
  void set(T& field, std::uint64_t value) const {
    if (!std::in_range<T>(value)) refuse(ErrorCode::limit, "it would be too large for its class");
    field = get(static_cast<T>(value));
  }
  [[noreturn]] void refuse(ErrorCode code, std::string_view cause) const {
    throw Error(code, format("cannot add {}: {}", sections_.front().name, cause),
                {.file = file_->path()});
  }

  void find_names() {
    names_index_ = get(header_.e_shstrndx);
    if (names_index_ == SHN_XINDEX) names_index_ = get(headers_[0].sh_link);
    if (names_index_ != SHN_UNDEF && names_index_ < file_->sections().size()) {
      names_ = as_text(file_->stored_bytes(file_->sections()[names_index_]));
      return;
    }
    if (headers_.size() > 1) refuse(ErrorCode::malformed, "its sections have no names");
    names_.push_back('\0');
    names_index_ = headers_.size();
    set(add_section(".shstrtab").sh_type, SHT_STRTAB);
  }

  void rename(SectionHeader& section, std::string_view name) {
    set(section.sh_name, names_.size());
    names_.append(name).push_back('\0');
  }

  static bool replaces(const NewSection& added, const Section& old) {
    return old.name == added.name && (!old.is_loaded() || added.name_for_loaded.empty());
  }

  SectionHeader& add_section(std::string_view name) {
    SectionHeader& section = headers_.emplace_back();
    rename(section, name);
    return section;
  }

  // Empties all sections of the name, and returns the first or a new one.
  SectionHeader& claim_section(const NewSection& added) {
    SectionHeader* first = nullptr;
    for (const Section& section : file_->sections()) {
      const bool relocates = (section.type == SHT_REL || section.type == SHT_RELA) &&
                             section.info < file_->sections().size();
      if (relocates && replaces(added, file_->sections()[section.info]))
        refuse(ErrorCode::unsupported, "the section of that name has relocations");
      if (section.name != added.name) continue;
      if (!replaces(added, section)) {
        rename(headers_[section.index], added.name_for_loaded);
        continue;
      }
      if (section.is_loaded() || section.index == names_index_ || section.index == 0)
        refuse(ErrorCode::unsupported, "the section of that name is in use");
      SectionHeader& header = headers_[section.index];
      set(header.sh_flags, section.flags & ~std::uint64_t{SHF_COMPRESSED});
      header.sh_offset = header.sh_size = 0;
      if (first == nullptr) first = &header;
    }
    return first != nullptr ? *first : add_section(added.name);
  }

  // Up to the end of the last thing that stays where it is.
  std::uint64_t kept_size() const {
    std::uint64_t kept = sizeof header_;
    std::uint64_t known = 0;
    const auto note = [&](std::uint64_t offset, std::uint64_t size, bool stays) {
      if (size == 0) return;
      if (offset > old_.size() || size > old_.size() - offset)
        refuse(ErrorCode::truncated, "the file is truncated");
      if (stays) kept = std::max(kept, offset + size);
      known = std::max(known, offset + size);
    };
    note(get(header_.e_phoff), file_->segments().size() * get(header_.e_phentsize), true);
    note(get(header_.e_shoff), file_->sections().size() * sizeof(SectionHeader), false);
    for (const Segment& segment : file_->segments()) {
      // A debug file may keep the segments of its binary, though not their bytes.
      if (segment.offset <= old_.size() && segment.file_size <= old_.size() - segment.offset)
        note(segment.offset, segment.file_size, true);
    }
    for (const Section& section : file_->sections()) {
      if (section.type == SHT_NULL || !section.has_bytes()) continue;
      const bool is_replaced = std::ranges::any_of(
          sections_, [&](const NewSection& added) { return replaces(added, section); });
      note(section.offset, section.size, !is_replaced && section.index != names_index_);
    }
    if (as_text(old_).find_first_not_of('\0', std::max(known, kept)) != std::string_view::npos) {
      refuse(ErrorCode::unsupported,
             "the file ends in data that no section holds, such as a signature");
    }
    return kept;
  }

  // Numbers too large for the file's header stand in the first section's.
  void describe_headers(std::uint64_t offset) {
    const bool are_many = headers_.size() >= SHN_LORESERVE;
    const bool are_names_far = names_index_ >= SHN_LORESERVE;
    set(header_.e_shoff, offset);
    set(header_.e_shentsize, sizeof(SectionHeader));
    set(header_.e_shnum, are_many ? 0 : headers_.size());
    set(headers_[0].sh_size, are_many ? headers_.size() : 0);
    set(header_.e_shstrndx, are_names_far ? SHN_XINDEX : names_index_);
    set(headers_[0].sh_link, are_names_far ? names_index_ : 0);
  }

  const File* file_;
  std::span<const NewSection> sections_;
  Bytes old_;
  FileHeader header_;                   // in the file's byte order,
  std::vector<SectionHeader> headers_;  // as are these
  std::size_t names_index_ = 0;
  std::string names_;
};

}  // namespace

void copy_with_section(const File& file, std::string_view name, std::string_view contents,
                       const std::function<void(std::string_view)>& write) {
  const NewSection section{name, contents};
  copy_with_sections(file, std::span(&section, 1), write);
}

void copy_with_sections(const File& file, std::span<const NewSection> sections,
                        const std::function<void(std::string_view)>& write) {
  if (file.address_size() == 8) {
    SectionWriter<Elf64_Ehdr, Elf64_Shdr>(file, sections).copy(write);
  } else {
    SectionWriter<Elf32_Ehdr, Elf32_Shdr>(file, sections).copy(write);
  }
}

}  // namespace dverg::elf
