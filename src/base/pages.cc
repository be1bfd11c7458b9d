#include "base/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <new>

#include "base/descriptor.h"

namespace dverg {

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
  // Without O_NONBLOCK, a FIFO would hang here before it could be refused.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw io_error(path);
  if (S_ISDIR(status.st_mode)) throw io_error(path, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Error(ErrorCode::io, "not a regular file", {.file = path});

  Pages pages;
  if (status.st_size == 0) return pages;
  const auto size = static_cast<std::size_t>(status.st_size);
  // The kernel writes the breakpoints of anyone's uprobes into a private mapping. Only some FUSE
  // file systems allow no other.
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED && errno == ENODEV)
    start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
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
