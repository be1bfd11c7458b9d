// Finds the dictionaries in their containers: gzip, ELF sections and archives.

#include <algorithm>
#include <map>

#include "base/format.h"
#include "ctf/ctf.h"
#include "ctf/dictionary_reader.h"
#include "elf/limits.h"
#include "elf/zlib.h"

namespace dverg::ctf {
namespace {

bool is_gzip(Bytes bytes) { return as_text(bytes).starts_with("\x1f\x8b"); }

bool is_archive(Bytes bytes) {
  return bytes.size() >= 8 &&
         load<std::uint64_t>(bytes.data(), std::endian::little) == archive_magic;
}

class ContainerReader {
 public:
  ContainerReader(const Region& region, const elf::File* file, const ReadOptions& options,
                  std::uint64_t stored_size)
      : region_(region.name(), region.bytes(), std::endian::little),
        file_(file),
        parent_(options.parent),
        pointer_size_(file != nullptr ? file->address_size() : options.pointer_size),
        room_(limits::inflated(stored_size)) {}

  std::vector<Dictionary> read() {
    const Bytes bytes = region_.bytes();
    if (!is_archive(bytes) && !order_of_dictionary(bytes)) {
      region_.fail(ErrorCode::wrong_format, 0, "not a CTF dictionary or archive");
    }
    // A linker that does not know CTF joins its inputs, with zeros where they ask for alignment.
    for (std::size_t at = 0; at < bytes.size(); at = as_text(bytes).find_first_not_of('\0', at)) {
      at = is_archive(bytes.subspan(at)) ? read_archive(at) : read_bare(at);
    }
    return std::move(found_);
  }

 private:
  // These two return where what they read ends.
  std::uint64_t read_bare(std::uint64_t start) {
    const StoredDictionary stored(region_, start, region_.size() - start, file_, room_);
    found_.push_back({std::string(default_name), stored.decode(parent_, pointer_size_)});
    return stored.end();
  }

  std::uint64_t read_archive(std::uint64_t start) {
    Cursor header(region_, start + 8);
    const std::uint64_t model = header.u64();
    if (model != model_ilp32 && model != model_lp64) {
      region_.fail(ErrorCode::malformed, start + 8, format("unknown data model {}", model));
    }
    const std::uint64_t count = header.u64();
    const std::uint64_t names = read_offset(header, start);
    const std::uint64_t dictionaries = read_offset(header, start);

    const std::size_t first = found_.size();
    std::vector<StoredDictionary> stored;
    std::uint64_t end = 0;
    std::uint64_t used = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      Cursor name(region_, read_offset(header, names));
      found_.push_back({std::string(name.string()), nullptr});
      Cursor member(region_, read_offset(header, dictionaries));
      // The length counts itself.
      const std::uint64_t length = std::min(member.u64() - 8, std::uint64_t{member.remaining()});
      stored.emplace_back(region_, member.offset(), length, file_, room_);
      end = std::max({end, name.offset(), stored.back().end()});
      used += found_.back().name.size() + (stored.back().end() - member.offset());
      if (used > region_.size() - unshared_)
        header.fail(ErrorCode::malformed, "the members overlap");
    }
    unshared_ += used;
    decode_members(stored, std::span(found_).subspan(first), model == model_ilp32 ? 4 : 8);
    return std::max(end, header.offset());
  }

  std::uint64_t read_offset(Cursor& header, std::uint64_t base) const {
    const std::uint64_t place = header.offset();
    const std::uint64_t offset = header.u64();
    if (offset > region_.size() - base) {
      region_.fail(ErrorCode::truncated, place, "truncated: the archive points past its end");
    }
    return base + offset;
  }

  void decode_members(std::span<const StoredDictionary> stored, std::span<Dictionary> members,
                      std::uint8_t stated_pointer_size) const {
    // ld states the data model of the machine that it runs on, so the ELF file knows better.
    const std::uint8_t pointer_size =
        file_ != nullptr ? file_->address_size() : stated_pointer_size;
    std::map<std::string_view, std::shared_ptr<const types::Graph>> parents;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (!stored[i].parent_name().empty()) continue;
      parents[members[i].name] = members[i].graph = stored[i].decode(nullptr, pointer_size);
    }
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (members[i].graph) continue;
      const auto named = parents.find(stored[i].parent_name());
      std::shared_ptr parent = named != parents.end() ? named->second : parent_;
      if (!parent && parents.contains(default_name)) parent = parents[default_name];
      members[i].graph = stored[i].decode(std::move(parent), pointer_size);
    }
  }

  Region region_;
  const elf::File* file_;
  std::shared_ptr<const types::Graph> parent_;
  std::optional<std::uint8_t> pointer_size_;
  std::uint64_t room_;          // for inflated dictionaries
  std::uint64_t unshared_ = 0;  // the bytes that the members of archives have taken
  std::vector<Dictionary> found_;
};

}  // namespace

bool may_be_ctf(Bytes bytes) {
  return is_gzip(bytes) || is_archive(bytes) || order_of_dictionary(bytes);
}

std::vector<Dictionary> read(const Region& bytes, const ReadOptions& options) {
  if (!is_gzip(bytes.bytes())) return ContainerReader(bytes, nullptr, options, bytes.size()).read();
  std::string plain;
  for (std::uint64_t at = 0; at < bytes.size();) {
    at = elf::inflate(bytes, at, bytes.size() - at, elf::Wrapper::gzip,
                      limits::inflated(bytes.size()), plain);
  }
  const Region inflated({bytes.name().file, "(inflated)"}, as_bytes(plain), bytes.order());
  return ContainerReader(inflated, nullptr, options, bytes.size()).read();
}

std::vector<Dictionary> read(const elf::File& file, const ReadOptions& options) {
  if (file.find_section(section_name) == nullptr) {
    throw Error(ErrorCode::not_found, "it has no .ctf section", {.file = file.path()});
  }
  return ContainerReader(file.contents(section_name), &file, options, file.whole().size()).read();
}

std::vector<Dictionary> read_file(const std::string& path, const ReadOptions& options) {
  Pages pages = Pages::of_file(path);
  if (as_text(pages.bytes()).starts_with(ELFMAG)) {
    return read(elf::File(path, std::move(pages)), options);
  }
  return read(Region({.file = path}, pages.bytes(), std::endian::little), options);
}

}  // namespace dverg::ctf
