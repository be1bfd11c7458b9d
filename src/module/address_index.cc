#include "module/address_index.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <cstddef>

#include "base/format.h"
#include "module/limits.h"

namespace dverg::module {

using namespace index_format;

std::uint32_t index_format::checksum(Bytes bytes) {
  return crc32_iscsi(const_cast<std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()), ~0U);
}

namespace {

[[noreturn]] void fail() { throw Error(ErrorCode::malformed, "it is damaged"); }

std::size_t page_count(std::uint64_t size) { return align_up(size, page_size) / page_size; }

Header read_header(Bytes bytes) {
  if (bytes.size() < sizeof(Header)) fail();
  const auto header = load<Header>(bytes.data());
  if (header.magic != magic) throw Error(ErrorCode::wrong_format, "it is not an index");
  if (header.version != version) {
    throw Error(ErrorCode::unsupported, format("its format, {}, is unknown", header.version));
  }
  const std::uint64_t size =
      sizeof header + header.body_size + (page_count(header.body_size) * sizeof(std::uint32_t));
  if (header.checksum != checksum(bytes.first(offsetof(Header, checksum))) || size != bytes.size())
    fail();
  return header;
}

std::uint32_t narrow(std::uint64_t number) { return static_cast<std::uint32_t>(number); }

std::uint64_t link(std::uint32_t array, std::uint64_t number) {
  return array + (std::uint64_t{narrow(number)} * sizeof(std::uint32_t));
}

}  // namespace

AddressIndex::AddressIndex(Bytes bytes, std::shared_ptr<const void> owner, MapPath map_path,
                           std::size_t copied_size)
    : owner_(std::move(owner)),
      copied_size_(copied_size),
      header_(read_header(bytes)),
      body_({}, bytes.subspan(sizeof header_, header_.body_size), std::endian::native),
      checksums_(bytes.subspan(sizeof header_ + header_.body_size)),
      is_checked_(page_count(header_.body_size)),
      map_path_(std::move(map_path)) {}

void AddressIndex::check_page(std::size_t page) const {
  const Bytes rest = body_.bytes().subspan(page * page_size);
  if (checksum(rest.first(std::min(rest.size(), page_size))) !=
      load<std::uint32_t>(&checksums_[page * sizeof(std::uint32_t)]))
    fail();
  is_checked_[page].store(true, std::memory_order_relaxed);
}

inline Bytes AddressIndex::check(std::uint64_t offset, std::uint64_t length) const {
  const Bytes bytes = body_.bytes(offset, length);
  for (std::size_t page = offset / page_size; page * page_size < offset + length; ++page) {
    if (!is_checked_[page].load(std::memory_order_relaxed)) [[unlikely]]
      check_page(page);
  }
  return bytes;
}

void AddressIndex::check_all_pages() const { check(0, body_.size()); }

inline Cursor AddressIndex::cursor(std::uint64_t offset, std::uint64_t length) const {
  return {body_, check(offset, std::min<std::uint64_t>(length, body_.size() - offset))};
}

template <typename T>
T AddressIndex::read(std::uint64_t offset) const {
  return load<T>(check(offset, sizeof(T)).data());
}

template <typename Record>
std::optional<Record> AddressIndex::last_by(Table table, std::uint64_t address) const {
  if (table.count == 0) return std::nullopt;
  std::uint64_t first = table.offset;
  for (std::uint64_t length = table.count; length > 1; length -= length / 2) {
    const std::uint64_t middle = first + (length / 2 * sizeof(Record));
    first = read<std::uint64_t>(middle) <= address ? middle : first;
  }
  const auto record = read<Record>(first);
  return record.address <= address ? std::optional(record) : std::nullopt;
}

bool AddressIndex::find(std::uint64_t address, Answer& answer) const {
  answer.row.reset();
  answer.scopes.erase(answer.scopes.begin(), answer.scopes.end());  // `clear` would free them
  const std::optional group = last_by<Group>(header_.groups, address);
  if (!group) return true;

  Cursor rows = cursor(group->rows, 1 + (rows_per_group * longest_record));
  std::uint64_t distance = address - group->address;
  std::uint64_t scope = no_function;
  Place place;
  for (unsigned count = rows.u8(); count != 0; --count) {
    const std::uint8_t flags = rows.u8();
    std::uint64_t step = flags >> step_shift;
    if (step == long_step) step = rows.uleb();
    if (step > distance) break;
    distance -= step;
    if ((flags & new_scope) != 0) scope += rows.sleb();
    if ((flags & new_file) != 0) place.file = rows.uleb();
    if ((flags & new_line) != 0) place.line += narrow(rows.sleb());
    place.discriminator = (flags & has_discriminator) != 0 ? narrow(rows.uleb()) : 0;
    place.column = narrow(rows.uleb());
  }
  if (scope == ask_dwarf) return false;

  const auto chunk = read<Chunk>(group->chunk);
  if (place.file != 0) {
    place.file = link(chunk.files, place.file - 1);
    answer.row = place;
  }
  if (scope != no_function) read_scopes(chunk, narrow(scope - first_scope), answer);
  return true;
}

void AddressIndex::read_scopes(const Chunk& chunk, std::uint64_t offset, Answer& answer) const {
  // Callers come first in the file, so this ends.
  for (;;) {
    Cursor record = cursor(chunk.scopes + offset, longest_record);
    Scope& scope = answer.scopes.emplace_back();
    scope.identity = record.position();
    const std::uint64_t to_caller = record.uleb();
    scope.subject = link(chunk.subjects, record.uleb());
    if (to_caller == 0) {
      scope.entry_address = record.sleb();
      return;
    }
    if (to_caller > offset || answer.scopes.size() > limits::indexed_calls) fail();
    offset -= to_caller;
    scope.call = {link(chunk.files, record.uleb()), narrow(record.uleb()), narrow(record.uleb()),
                  narrow(record.uleb())};
  }
}

std::string_view AddressIndex::string(std::uint64_t offset) const {
  Cursor start = cursor(offset, sizeof(std::uint64_t));
  const std::uint64_t size = narrow(start.uleb());
  const Bytes bytes = check(start.offset(), size + 1);
  if (bytes.back() != 0) fail();
  return as_text(bytes.first(size));
}

std::string_view AddressIndex::path(std::uint64_t offset) const {
  const std::string_view stored = string(offset);
  if (!map_path_ || stored.empty()) return stored;
  const std::scoped_lock lock(paths_mutex_);
  const auto [known, is_new] = mapped_paths_.try_emplace(offset);
  if (is_new) {
    std::string mapped(stored);
    map_path_(mapped);
    known->second = arena_.copy_text(mapped);
  }
  return known->second;
}

std::string_view AddressIndex::file(const Place& place) const {
  return path(read<std::uint32_t>(place.file));
}

Subject AddressIndex::subject(const Scope& scope, const SymbolizeOptions& options) const {
  Cursor record = cursor(read<std::uint32_t>(scope.subject), longest_record);
  const std::array texts{record.uleb(), record.uleb(), record.uleb(), record.uleb()};
  const auto [linkage, bare, scoped, declared_in] = texts;
  const std::uint32_t line = narrow(record.uleb());
  Subject subject{.is_cpp = record.u8() != 0};
  // Each string that is read costs a cache miss, and may cost a page.
  if (options.names != NameStyle::bare) subject.linkage = string(linkage);
  if (subject.linkage.empty()) subject.bare = string(bare);
  if (subject.linkage.empty() && options.names == NameStyle::qualified)
    subject.scoped = string(scoped);
  if (options.declarations && options.lines) subject.declared = {path(declared_in), line};
  return subject;
}

bool AddressIndex::find_variable(std::uint64_t address, std::optional<SourceLine>& line) const {
  const std::optional variable = last_by<Variable>(header_.variables, address);
  line.reset();
  if (!variable || variable->address != address) return true;
  if (variable->file == unread_variable) return false;
  line = {path(variable->file), variable->line};
  return true;
}

Origin AddressIndex::origin() const {
  Cursor data = cursor(header_.origin, body_.size());
  const auto text = [&] { return std::string(as_text(data.bytes(data.uleb()))); };
  Origin origin{text(), text(), text(), text(), text(), text()};
  for (std::uint64_t count = data.uleb(); count != 0; --count) origin.split_files.push_back(text());
  for (std::uint64_t count = data.uleb(); count != 0; --count) {
    const auto code = static_cast<ErrorCode>(data.u8());
    const std::string cause = text();
    ErrorPlace place{text(), text()};
    if (data.u8() != 0) place.offset = data.uleb();
    origin.warnings.emplace_back(code, cause, std::move(place));
  }
  return origin;
}

}  // namespace dverg::module
