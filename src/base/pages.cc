#include "base/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "base/regular_file.h"
#include "dverg/file_access.h"

namespace dverg {
namespace {

constinit std::atomic<bool> is_copying = false;

}  // namespace

void set_copies_files(bool copies) { is_copying = copies; }
bool copies_files() { return is_copying; }

Pages Pages::fresh(std::size_t size) {
  Pages pages;
  if (size == 0) return pages;
  const bool huge = size >= huge_page_size;
  const std::size_t length = huge ? align_up(size, huge_page_size) + huge_page_size : size;
  void* start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  pages.mapping_ = {static_cast<std::uint8_t*>(start), length};
  pages.data_ = pages.mapping_.data();
  pages.size_ = size;
  if (huge) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    pages.data_ += align_up(address, huge_page_size) - address;
    ::madvise(start, length, MADV_HUGEPAGE);
  }
  return pages;
}

Pages Pages::copy_of(Bytes bytes) {
  Pages pages = fresh(bytes.size());
  std::ranges::copy(bytes, pages.data());
  return pages;
}

Pages Pages::of_file(const std::string& path) {
  const RegularFile file(path);
  if (copies_files()) {
    Pages copy = file.copy();
    if (!file.has_changed()) return copy;
    throw Error(ErrorCode::io, "it changed while it was read", {.file = path});
  }

  Pages pages;
  const std::size_t size = file.size();
  if (size == 0) return pages;
  // The kernel writes the breakpoints of anyone's uprobes into a private mapping. Only some FUSE
  // file systems allow no other.
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (start == MAP_FAILED && errno == ENODEV)
    start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) throw io_error(path);
  pages.mapping_ = {static_cast<std::uint8_t*>(start), size};
  pages.data_ = pages.mapping_.data();
  pages.size_ = size;
  pages.is_file_ = true;
  return pages;
}

Pages::~Pages() {
  if (!mapping_.empty()) ::munmap(mapping_.data(), mapping_.size());
}

}  // namespace dverg
