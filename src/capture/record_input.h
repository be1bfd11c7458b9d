// The bytes of a recording, a block at a time. Records are used where they lie: whoever keeps one
// shares its block, and the last to let go, on any thread, gives the block's memory back.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/bytes.h"

namespace dverg::capture {

class RecordInput {
 public:
  static constexpr std::size_t longest_peek = std::size_t{64} << 10;

  // Writes more bytes, and returns how many: 0 if there are none for now.
  using Fill = std::function<std::size_t(std::span<std::uint8_t> into)>;

  // Part of a regular file. The descriptor is borrowed.
  static std::unique_ptr<RecordInput> of_file(int descriptor, std::string path, std::uint64_t begin,
                                              std::uint64_t end);
  static std::unique_ptr<RecordInput> of_stream(Fill fill);

  virtual ~RecordInput() = default;

  // The next `size` bytes, or all that there are.
  Bytes peek(std::size_t size) {
    if (ready.size() < size) refill(size);
    return ready.first(std::min(size, ready.size()));
  }
  // Passes bytes that `peek` returned.
  void advance(std::size_t size) {
    ready = ready.subspan(size);
    offset_ += size;
  }
  // False if the input ends first.
  bool skip(std::uint64_t size);

  std::uint64_t offset() const { return offset_; }
  // Keeps what `peek` last returned.
  const std::shared_ptr<const void>& block() const { return current_block; }

 protected:
  explicit RecordInput(std::uint64_t offset) : offset_(offset) {}

  Bytes ready;
  std::shared_ptr<const void> current_block;

 private:
  virtual void refill(std::size_t wanted) = 0;

  std::uint64_t offset_;
};

}  // namespace dverg::capture
