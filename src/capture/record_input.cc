#include "capture/record_input.h"

#include <sys/mman.h>

#include <deque>
#include <mutex>
#include <vector>

#include "base/descriptor.h"
#include "base/pages.h"
#include "dverg/file_access.h"

namespace dverg::capture {
namespace {

// One mapping of the whole file would keep every page that was touched resident.
class FileInput final : public RecordInput {
 public:
  FileInput(int descriptor, std::string path, std::uint64_t begin, std::uint64_t end)
      : RecordInput(begin), descriptor_(descriptor), path_(std::move(path)), end_(end) {}

 private:
  static constexpr std::size_t window_size = 2 * Pages::huge_page_size;
  static constexpr std::size_t resident_windows = 16;

  struct Window {
    std::weak_ptr<const void> block;
    std::span<std::uint8_t> bytes;
  };

  void refill(std::size_t /*wanted*/) override {
    if (offset() + ready.size() >= end_) return;
    // Windows overlap, so that each record lies whole in the one where it starts.
    const std::uint64_t begin = offset() / window_size * window_size;
    const std::size_t size = std::min(end_ - begin, window_size + longest_peek);
    void* start =
        ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor_, static_cast<off_t>(begin));
    if (start == MAP_FAILED) throw io_error(path_);
    current_block = std::shared_ptr<void>(start, [size](void* at) { ::munmap(at, size); });
    recent_.push_back({current_block, {static_cast<std::uint8_t*>(start), size}});
    ready = recent_.back().bytes.subspan(offset() - begin);
    if (recent_.size() > resident_windows) page_out_oldest();
  }

  // Records that wait long for their turn are faulted in again when it comes.
  void page_out_oldest() {
    const Window& oldest = recent_.front();
    if (const auto held = oldest.block.lock()) {
      ::madvise(oldest.bytes.data(), oldest.bytes.size(), MADV_DONTNEED);
    }
    recent_.pop_front();
  }

  int descriptor_;
  std::string path_;
  std::uint64_t end_;
  std::deque<Window> recent_;
};

class StreamInput final : public RecordInput {
 public:
  StreamInput(Fill fill, std::uint64_t begin) : RecordInput(begin), fill_(std::move(fill)) {}

 private:
  // Blocks are used again, as the first touch of fresh memory costs more than filling it.
  struct Spares {
    std::mutex mutex;
    std::vector<Pages> pages;
  };
  struct Block {
    explicit Block(std::shared_ptr<Spares> from) : spares(std::move(from)) {
      const std::scoped_lock lock(spares->mutex);
      if (spares->pages.empty()) spares->pages.push_back(Pages::fresh(Pages::huge_page_size));
      pages = std::move(spares->pages.back());
      spares->pages.pop_back();
    }
    ~Block() {
      const std::scoped_lock lock(spares->mutex);
      spares->pages.push_back(std::move(pages));
    }

    std::shared_ptr<Spares> spares;
    Pages pages;
  };

  void refill(std::size_t wanted) override {
    if (ready.size() + room_.size() < wanted) start_block();
    while (ready.size() < wanted) {
      const std::size_t count = fill_(room_);
      if (count == 0) return;
      ready = {ready.data(), ready.size() + count};
      room_ = room_.subspan(count);
    }
  }

  void start_block() {
    auto block = std::make_shared<Block>(spares_);
    const std::span whole(block->pages.data(), block->pages.size());
    std::ranges::copy(ready, whole.begin());
    ready = whole.first(ready.size());
    room_ = whole.subspan(ready.size());
    current_block = std::move(block);
  }

  Fill fill_;
  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
  std::span<std::uint8_t> room_;  // follows the ready bytes
};

}  // namespace

std::unique_ptr<RecordInput> RecordInput::of_file(int descriptor, std::string path,
                                                  std::uint64_t begin, std::uint64_t end) {
  if (!copies_files()) return std::make_unique<FileInput>(descriptor, std::move(path), begin, end);
  const auto read = [descriptor, path = std::move(path), at = begin,
                     end](std::span<std::uint8_t> into) mutable -> std::size_t {
    if (at >= end) return 0;
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(descriptor, into.data(), std::min(into.size(), end - at), static_cast<off_t>(at)));
    if (count < 0) throw io_error(path);
    if (count == 0)
      throw Error(ErrorCode::io, "it was cut short while it was read", {.file = path});
    at += count;
    return count;
  };
  return std::make_unique<StreamInput>(read, begin);
}

std::unique_ptr<RecordInput> RecordInput::of_stream(Fill fill) {
  return std::make_unique<StreamInput>(std::move(fill), 0);
}

bool RecordInput::skip(std::uint64_t size) {
  while (size != 0) {
    const std::size_t step = peek(std::min(size, longest_peek)).size();
    if (step == 0) return false;
    advance(step);
    size -= step;
  }
  return true;
}

}  // namespace dverg::capture
