// Reads an address index: all that a file's DWARF says about each address. What symbols say is
// not in it, so one index serves a binary and its debug file alike.
//
// A page is checked when it is first read, and every offset is checked whatever the page's
// checksum says. All methods may be called from any thread, and throw `Error` at damage.
#pragma once

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/hash_map.h"
#include "module/index_format.h"

namespace dverg::module {

class AddressIndex {
 public:
  using MapPath = std::function<void(std::string& path)>;

  // `owner` keeps the bytes alive. `map_path`, if given, is applied to each source path.
  // `copied_size` is the memory that the bytes take, if they are no mapped file's.
  explicit AddressIndex(Bytes bytes, std::shared_ptr<const void> owner = {}, MapPath map_path = {},
                        std::size_t copied_size = 0);

  struct Place {
    std::uint64_t file = 0;  // for `file`
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::uint32_t discriminator = 0;
  };
  struct Scope {
    const void* identity = nullptr;
    std::uint64_t subject = 0;        // for `subject`
    std::uint64_t entry_address = 0;  // of a function
    Place call{};                     // of an inlined call
  };
  struct Answer {
    std::optional<Place> row;
    absl::InlinedVector<Scope, 16> scopes;  // the inlined calls, innermost first; the function
  };

  // False where the DWARF is damaged, and must be asked itself.
  bool find(std::uint64_t address, Answer& answer) const;
  std::string_view file(const Place& place) const;
  // Only the parts that the options call for.
  index_format::Subject subject(const Scope& scope, const SymbolizeOptions& options) const;
  // Where the variable that starts at the address is defined. False as for `find`.
  bool find_variable(std::uint64_t address, std::optional<SourceLine>& line) const;

  index_format::Origin origin() const;
  void check_all_pages() const;
  std::size_t memory_use() const { return sizeof *this + copied_size_; }

  // Runs `read`, which says whether it has an answer. After damage, no more is read.
  template <typename Read>
  bool attempt(const Read& read) const {
    if (is_damaged_.load(std::memory_order_relaxed)) return false;
    try {
      return read();
    } catch (const Error&) {
      is_damaged_ = true;
      return false;
    }
  }

 private:
  Bytes check(std::uint64_t offset, std::uint64_t length) const;
  void check_page(std::size_t page) const;
  // Over at most that many bytes.
  Cursor cursor(std::uint64_t offset, std::uint64_t length) const;
  template <typename T>
  T read(std::uint64_t offset) const;
  // The last whose address is not above this one.
  template <typename Record>
  std::optional<Record> last_by(index_format::Table table, std::uint64_t address) const;
  void read_scopes(const index_format::Chunk& chunk, std::uint64_t offset, Answer& answer) const;
  std::string_view string(std::uint64_t offset) const;
  std::string_view path(std::uint64_t offset) const;

  std::shared_ptr<const void> owner_;
  std::size_t copied_size_;
  index_format::Header header_;
  Region body_;
  Bytes checksums_;
  mutable std::vector<std::atomic<bool>> is_checked_;
  mutable std::atomic<bool> is_damaged_ = false;

  MapPath map_path_;
  mutable std::mutex paths_mutex_;
  mutable HashMap<std::uint64_t, std::string_view> mapped_paths_;
  mutable Arena arena_;
};

}  // namespace dverg::module
