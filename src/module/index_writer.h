// Encodes an address index. Chunks are encoded side by side, and then joined in the order of
// their addresses, so the bytes do not depend on the threads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "base/text.h"
#include "module/index_format.h"

namespace dverg::module {

// The rows of one run of addresses. Texts are borrowed until the chunk is added to a writer.
class ChunkWriter {
 public:
  struct Row {
    std::uint64_t scope = index_format::no_function;
    std::uint64_t file = 0;  // 1 + its number
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    std::uint32_t discriminator = 0;

    bool operator==(const Row&) const = default;
  };

  // These two return a number.
  std::uint32_t add_file(std::string_view path);
  std::uint32_t add_subject(const index_format::Subject& subject);
  // These two return a scope. `place` is that of the call.
  std::uint64_t add_function(std::uint32_t subject, std::uint64_t entry_address);
  std::uint64_t add_call(std::uint64_t caller, std::uint32_t subject, const Frame& place);
  // Addresses must rise.
  void add_row(std::uint64_t address, const Row& row);

 private:
  friend class IndexWriter;

  std::vector<std::string_view> files_;
  HashMap<const char*, std::uint32_t> file_numbers_;
  std::vector<index_format::Subject> subjects_;
  std::string scopes_;
  std::string rows_;
  std::vector<index_format::Group> groups_;
  std::uint64_t last_address_ = 0;
  Row last_;
};

// Every method throws `Error` if the index would pass 4 GiB.
class IndexWriter {
 public:
  IndexWriter();

  void add_chunk(const ChunkWriter& chunk);
  // Addresses must rise. Without a line, look-ups ask DWARF.
  void add_variable(std::uint64_t address, const std::optional<SourceLine>& line);
  // The parts of the file, which are valid while the writer lives.
  std::vector<std::string_view> finish(const index_format::Origin& origin);

 private:
  std::uint32_t offset() const;
  std::uint32_t add_bytes(std::string_view bytes);
  std::uint32_t add_string(std::string_view text);
  std::uint32_t add_subject(const index_format::Subject& subject);

  index_format::Header header_;
  Text body_;
  std::vector<std::uint32_t> checksums_;
  HashMap<std::string_view, std::uint32_t> strings_;
  HashMap<std::array<std::uint32_t, 6>, std::uint32_t> subjects_;
  std::vector<index_format::Group> groups_;
  std::vector<index_format::Variable> variables_;
};

}  // namespace dverg::module
