#include "base/region.h"

#include <cstring>

#include "base/format.h"

namespace dverg {

Region::Region(RegionName name, std::size_t size, std::endian order, Filler filler)
    : buffer_(Pages::fresh(size)),
      data_(buffer_.data()),
      size_(size),
      order_(order),
      filled_(0),
      name_(name),
      filler_(std::move(filler)) {}

// Not a mutex: a thread that fills the whole region would take it back at once after each step,
// and starve a reader whose bytes have long been there.
void Region::fill_to(std::size_t end) const {
  for (int seen = steps_; filled_ < end; seen = steps_) {
    if (busy_.exchange(true)) {
      steps_.wait(seen);
      continue;
    }
    if (!failure_ && filled_ < end) {
      try {
        filled_ = filler_({buffer_.data(), size_}, filled_);
        if (filled_ == size_) filler_ = nullptr;
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
    const std::exception_ptr failure = failure_;
    busy_ = false;
    ++steps_;
    steps_.notify_all();
    if (failure && filled_ < end) std::rethrow_exception(failure);
  }
}

std::string_view Region::string_at(std::uint64_t offset) const {
  for (std::uint64_t from = offset;;) {
    const std::uint8_t* start = bytes(from, 1).data();
    const std::size_t filled = filled_.load(std::memory_order_acquire);
    if (const void* nul = std::memchr(start, 0, filled - from)) {
      return as_text({data_ + offset, static_cast<const std::uint8_t*>(nul)});
    }
    from = filled;
  }
}

Error Region::error(ErrorCode code, std::uint64_t offset, std::string_view cause) const {
  return {
      code,
      cause,
      {.file = std::string(name_.file), .section = std::string(name_.section), .offset = offset}};
}

void Region::fail(ErrorCode code, std::uint64_t offset, std::string_view cause) const {
  throw error(code, offset, cause);
}

void Region::fail_at_end(std::uint64_t offset) const {
  const std::string_view what = name_.section.empty() ? "file" : "section";
  fail(ErrorCode::truncated, offset,
       empty() ? format("the {} is missing or empty", what)
               : format("truncated: the {} ends after {} bytes", what, size_));
}

}  // namespace dverg
