#include "module/index_writer.h"

#include <algorithm>
#include <cstddef>

namespace dverg::module {
namespace {

using namespace index_format;

void add_uleb(std::string& to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) to += static_cast<char>(value | 0x80);
  to += static_cast<char>(value);
}

void add_sleb(std::string& to, std::int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) to += static_cast<char>(value | 0x80);
  to += static_cast<char>(value & 0x7f);
}

void add_text(std::string& to, std::string_view text) {
  add_uleb(to, text.size());
  to += text;
}

template <typename T>
std::string_view bytes_of(const T* items, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

template <typename T>
std::string_view bytes_of(const std::vector<T>& items) {
  return bytes_of(items.data(), items.size());
}

std::string encode(const Origin& origin) {
  std::string bytes;
  for (const std::string* text :
       {&origin.maker, &origin.dwarf_file, &origin.build_id, &origin.dwarf_stamp,
        &origin.contents_stamp, &origin.companions_stamp}) {
    add_text(bytes, *text);
  }
  add_uleb(bytes, origin.split_files.size());
  for (const std::string& path : origin.split_files) add_text(bytes, path);
  add_uleb(bytes, origin.warnings.size());
  for (const Error& warning : origin.warnings) {
    const ErrorPlace& place = warning.place();
    const std::size_t before_cause = std::strlen(Error(warning.code(), "", place).what());
    bytes += static_cast<char>(warning.code());
    add_text(bytes, std::string_view(warning.what()).substr(before_cause));
    add_text(bytes, place.file);
    add_text(bytes, place.section);
    bytes += static_cast<char>(place.offset.has_value());
    if (place.offset) add_uleb(bytes, *place.offset);
  }
  return bytes;
}

}  // namespace

std::uint32_t ChunkWriter::add_file(std::string_view path) {
  // A unit joins each of its paths once, so their addresses tell them apart.
  const auto [known, is_new] = file_numbers_.try_emplace(path.data(), files_.size());
  if (is_new) files_.push_back(path);
  return known->second;
}

std::uint32_t ChunkWriter::add_subject(const Subject& subject) {
  subjects_.push_back(subject);
  return static_cast<std::uint32_t>(subjects_.size() - 1);
}

std::uint64_t ChunkWriter::add_function(std::uint32_t subject, std::uint64_t entry_address) {
  const std::uint64_t scope = first_scope + scopes_.size();
  add_uleb(scopes_, 0);
  add_uleb(scopes_, subject);
  add_sleb(scopes_, static_cast<std::int64_t>(entry_address));
  return scope;
}

std::uint64_t ChunkWriter::add_call(std::uint64_t caller, std::uint32_t subject,
                                    const Frame& place) {
  const std::uint64_t scope = first_scope + scopes_.size();
  add_uleb(scopes_, scope - caller);
  for (const std::uint32_t number :
       {subject, add_file(place.file), place.line, place.column, place.discriminator}) {
    add_uleb(scopes_, number);
  }
  return scope;
}

void ChunkWriter::add_row(std::uint64_t address, const Row& row) {
  if (!groups_.empty() && row == last_) return;
  if (groups_.empty() || rows_[groups_.back().rows] == rows_per_group) {
    groups_.push_back({address, static_cast<std::uint32_t>(rows_.size()), 0});
    rows_ += '\0';
    last_address_ = address;
    last_ = {};
  }
  ++rows_[groups_.back().rows];

  const std::uint64_t step = address - last_address_;
  const int flags =
      (row.scope != last_.scope ? new_scope : 0) | (row.file != last_.file ? new_file : 0) |
      (row.line != last_.line ? new_line : 0) | (row.discriminator != 0 ? has_discriminator : 0);
  rows_ += static_cast<char>(std::min(step, long_step) << step_shift | flags);
  if (step >= long_step) add_uleb(rows_, step);
  if ((flags & new_scope) != 0) add_sleb(rows_, static_cast<std::int64_t>(row.scope - last_.scope));
  if ((flags & new_file) != 0) add_uleb(rows_, row.file);
  if ((flags & new_line) != 0) add_sleb(rows_, static_cast<std::int32_t>(row.line - last_.line));
  if ((flags & has_discriminator) != 0) add_uleb(rows_, row.discriminator);
  add_uleb(rows_, row.column);
  last_address_ = address;
  last_ = row;
}

// The commonest string gets the shortest offset.
IndexWriter::IndexWriter() { add_string(""); }

std::uint32_t IndexWriter::offset() const {
  if (body_.size() >= unread_variable) throw Error(ErrorCode::limit, "its index would pass 4 GiB");
  return static_cast<std::uint32_t>(body_.size());
}

std::uint32_t IndexWriter::add_bytes(std::string_view bytes) {
  const std::uint32_t start = offset();
  body_.add(bytes);
  return start;
}

std::uint32_t IndexWriter::add_string(std::string_view text) {
  const auto [known, is_new] = strings_.try_emplace(text);
  if (is_new) {
    std::string size;
    add_uleb(size, text.size());
    known->second = add_bytes(size);
    body_.add(text).add('\0');
  }
  return known->second;
}

std::uint32_t IndexWriter::add_subject(const Subject& subject) {
  const std::array numbers{add_string(subject.linkage), add_string(subject.bare),
                           add_string(subject.scoped),  add_string(subject.declared.file),
                           subject.declared.line,       subject.is_cpp ? 1U : 0U};
  const auto [known, is_new] = subjects_.try_emplace(numbers);
  if (is_new) {
    std::string record;
    for (const std::uint32_t number : numbers) add_uleb(record, number);
    known->second = add_bytes(record);
  }
  return known->second;
}

void IndexWriter::add_chunk(const ChunkWriter& chunk) {
  std::vector<std::uint32_t> files(chunk.files_.size());
  std::ranges::transform(chunk.files_, files.begin(), [&](auto path) { return add_string(path); });
  std::vector<std::uint32_t> subjects(chunk.subjects_.size());
  std::ranges::transform(chunk.subjects_, subjects.begin(),
                         [&](const Subject& subject) { return add_subject(subject); });
  const Chunk shared{add_bytes(bytes_of(files)), add_bytes(bytes_of(subjects)),
                     add_bytes(chunk.scopes_)};
  const std::uint32_t shared_at = add_bytes(bytes_of(&shared));
  const std::uint32_t rows_at = add_bytes(chunk.rows_);
  for (const Group& group : chunk.groups_) {
    groups_.push_back({group.address, rows_at + group.rows, shared_at});
  }
}

void IndexWriter::add_variable(std::uint64_t address, const std::optional<SourceLine>& line) {
  variables_.push_back(
      {address, line ? add_string(line->file) : unread_variable, line ? line->line : 0});
}

std::vector<std::string_view> IndexWriter::finish(const Origin& origin) {
  header_.groups = {add_bytes(bytes_of(groups_)), static_cast<std::uint32_t>(groups_.size())};
  header_.variables = {add_bytes(bytes_of(variables_)),
                       static_cast<std::uint32_t>(variables_.size())};
  header_.origin = add_bytes(encode(origin));
  header_.body_size = offset();
  header_.checksum = checksum(as_bytes(bytes_of(&header_)).first(offsetof(Header, checksum)));
  for (std::size_t start = 0; start < body_.size(); start += page_size) {
    checksums_.push_back(checksum(as_bytes(body_.view().substr(start, page_size))));
  }
  return {bytes_of(&header_), body_.view(), bytes_of(checksums_)};
}

}  // namespace dverg::module
