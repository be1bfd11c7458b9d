#include "base/huge_pages.h"

#include <sys/mman.h>

#include <memory>

#include "base/pages.h"

namespace dverg {

void prefer_huge_pages(void* start, std::size_t size) {
  constexpr std::size_t page = Pages::huge_page_size;
  if (std::align(page, page, start, size) != nullptr)
    ::madvise(start, size / page * page, MADV_HUGEPAGE);
}

}  // namespace dverg
