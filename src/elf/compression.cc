#include "elf/compression.h"

#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <limits>

#include "base/format.h"
#include "elf/limits.h"

namespace dverg::elf {
namespace {

constexpr std::uint32_t zstd_method = 2;  // ELFCOMPRESS_ZSTD, which older <elf.h> lacks
// Small enough that a reader waits little for its bytes, large enough to hide the cost of a step.
constexpr std::size_t step_size = std::size_t{512} << 10;

struct Compressed {
  std::uint32_t method = ELFCOMPRESS_ZLIB;
  std::uint64_t size = 0;
  Bytes stream;
  ErrorPlace place;

  [[noreturn]] void fail() const {
    throw Error(ErrorCode::malformed, "the compressed data is damaged", place);
  }
};

Compressed read_header(const File& file, const Section& section) {
  Compressed result;
  result.place = {.file = file.path(), .section = std::string(section.name)};
  Cursor header(file.whole(), file.stored_bytes(section));
  if ((section.flags & SHF_COMPRESSED) != 0) {
    result.method = header.u32();
    header.skip(file.address_size() - 4U);
    result.size = header.number(file.address_size());
    header.skip(file.address_size());
  } else {
    if (as_text(header.bytes(4)) != "ZLIB") result.fail();
    result.size = load<std::uint64_t>(header.bytes(8).data(), std::endian::big);
  }
  result.stream = header.rest();
  if (result.size > limits::inflated(file.whole().size())) {
    throw Error(ErrorCode::limit,
                format("{} bytes claim to inflate to {}, which is past the limit",
                       result.stream.size(), result.size),
                result.place);
  }
  return result;
}

// ISA-L inflates about as fast as libdeflate, and can stop and resume.
Region::Filler zlib_filler(Compressed input) {
  return [input = std::move(input), state = std::shared_ptr<inflate_state>()](
             std::span<std::uint8_t> buffer, std::size_t filled) mutable {
    if (!state) {
      state = std::make_shared_for_overwrite<inflate_state>();
      isal_inflate_init(state.get());
      state->crc_flag = ISAL_ZLIB;
      state->next_in = const_cast<std::uint8_t*>(input.stream.data());
    }
    const std::size_t unread = input.stream.data() + input.stream.size() - state->next_in;
    const std::size_t wanted = std::min(step_size, buffer.size() - filled);
    state->avail_in = static_cast<std::uint32_t>(
        std::min<std::size_t>(unread, std::numeric_limits<std::int32_t>::max()));
    state->next_out = &buffer[filled];
    state->avail_out = static_cast<std::uint32_t>(wanted);
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK || state->avail_out != 0) input.fail();
    return filled + wanted;
  };
}

Region::Filler zstd_filler(Compressed input) {
  const ZSTD_inBuffer start{input.stream.data(), input.stream.size(), 0};
  return [input = std::move(input), in = start, state = std::shared_ptr<ZSTD_DCtx>()](
             std::span<std::uint8_t> buffer, std::size_t filled) mutable {
    if (!state) state.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_outBuffer out{buffer.data(), std::min(buffer.size(), filled + step_size), filled};
    const std::size_t read_before = in.pos;
    if (ZSTD_isError(ZSTD_decompressStream(state.get(), &out, &in)) != 0 ||
        (out.pos == filled && in.pos == read_before)) {
      input.fail();
    }
    return out.pos;
  };
}

}  // namespace

std::uint64_t inflated_size(const File& file, const Section& section) {
  return section.has_bytes() ? read_header(file, section).size : 0;
}

std::unique_ptr<Region> inflate(const File& file, const Section& section) {
  const Compressed input = read_header(file, section);
  if (input.method != ELFCOMPRESS_ZLIB && input.method != zstd_method) {
    throw Error(ErrorCode::unsupported, format("unknown compression method {}", input.method),
                input.place);
  }
  return std::make_unique<Region>(
      RegionName{file.path(), section.name}, input.size, file.order(),
      input.method == zstd_method ? zstd_filler(input) : zlib_filler(input));
}

std::unique_ptr<File> open_mini_debug_info(const File& file) {
  const Section* section = file.find_section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  const Bytes stream = file.stored_bytes(*section);
  const Pages buffer = Pages::fresh(limits::inflated(stream.size()));
  // The decoder touches no more of its dictionary than it has written.
  std::uint64_t memory_limit = std::numeric_limits<std::uint64_t>::max();
  std::size_t read = 0;
  std::size_t written = 0;
  const lzma_ret status =
      lzma_stream_buffer_decode(&memory_limit, 0, nullptr, stream.data(), &read, stream.size(),
                                buffer.data(), &written, buffer.size());
  const ErrorPlace place{.file = file.path(), .section = std::string(section->name)};
  if (status == LZMA_BUF_ERROR) {
    throw Error(ErrorCode::limit,
                format("the compressed data inflates to more than {} bytes", buffer.size()), place);
  }
  if (status != LZMA_OK) throw Error(ErrorCode::malformed, "the compressed data is damaged", place);
  return std::make_unique<File>(file.path() + "(.gnu_debugdata)",
                                Pages::copy_of(buffer.bytes().first(written)));
}

}  // namespace dverg::elf
