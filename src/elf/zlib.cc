#include "elf/zlib.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <vector>

#include "base/format.h"
#include "base/parallel.h"

namespace dverg::elf {
namespace {

using namespace std::string_view_literals;

// Chunks are compressed apart and end on a byte, so they can be joined.
constexpr std::size_t chunk_size = std::size_t{256} << 10;

class Deflater {
 public:
  void compress(std::string_view chunk) {
    isal_deflate_init(&stream_);
    // At levels 1 and 2, ISA-L's output now and then depends on the address of the stream.
    stream_.level = 3;
    stream_.level_buf = scratch_.data();
    stream_.level_buf_size = sizeof scratch_;
    stream_.flush = FULL_FLUSH;
    stream_.next_in = const_cast<std::uint8_t*>(as_bytes(chunk).data());
    stream_.avail_in = static_cast<std::uint32_t>(chunk.size());
    stream_.next_out = out_.data();
    stream_.avail_out = sizeof out_;
    if (isal_deflate(&stream_) != COMP_OK || stream_.avail_out == 0) {
      throw Error(ErrorCode::limit, "the data could not be compressed");
    }
  }
  std::string_view result() const { return as_text({out_.data(), stream_.total_out}); }

 private:
  isal_zstream stream_;
  alignas(64) std::array<std::uint8_t, ISAL_DEF_LVL3_DEFAULT> scratch_;
  std::array<std::uint8_t, 2 * chunk_size> out_;
};

void append_word(std::string& out, std::uint32_t word, std::endian order) {
  std::array<std::uint8_t, 4> bytes{};
  store(bytes.data(), word, order);
  out += as_text(bytes);
}

}  // namespace

void deflate(std::span<const std::string_view> pieces, Wrapper wrapper, unsigned threads,
             std::string& out) {
  std::vector<std::string_view> chunks;
  std::size_t size = 0;
  for (const std::string_view piece : pieces) {
    size += piece.size();
    for (std::size_t at = 0; at < piece.size(); at += chunk_size)
      chunks.push_back(piece.substr(at, chunk_size));
  }
  const bool is_gzip = wrapper == Wrapper::gzip;
  out.reserve(out.size() + (size / 2));
  out += is_gzip ? "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv : "\x78\x01"sv;
  std::uint32_t checksum = is_gzip ? 0 : 1;
  std::vector<std::unique_ptr<Deflater>> deflaters(thread_count(threads));
  parallel_in_order(
      chunks.size(), static_cast<unsigned>(deflaters.size()),
      [&](std::size_t chunk, unsigned worker) {
        if (!deflaters[worker]) deflaters[worker] = std::make_unique_for_overwrite<Deflater>();
        deflaters[worker]->compress(chunks[chunk]);
      },
      [&](std::size_t chunk, unsigned worker) {
        const Bytes plain = as_bytes(chunks[chunk]);
        checksum = (is_gzip ? crc32_gzip_refl : isal_adler32)(checksum, plain.data(), plain.size());
        out += deflaters[worker]->result();
      });
  out += "\x03\0"sv;  // an empty last block
  append_word(out, checksum, is_gzip ? std::endian::little : std::endian::big);
  if (is_gzip) append_word(out, static_cast<std::uint32_t>(size), std::endian::little);
}

std::uint64_t inflate(const Region& region, std::uint64_t offset, std::uint64_t length,
                      Wrapper wrapper, std::uint64_t most_bytes, std::string& out) {
  const Bytes stream = region.bytes(offset, length);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = wrapper == Wrapper::gzip ? ISAL_GZIP : ISAL_ZLIB;
  state->next_in = const_cast<std::uint8_t*>(stream.data());
  const auto position = [&] { return region.offset_of(state->next_in); };
  while (state->block_state != ISAL_BLOCK_FINISH) {
    const std::uint64_t unread = offset + length - position();
    // Room follows what has come out, not what the input claims.
    const std::size_t room = std::clamp<std::size_t>(out.size(), 4096, 16 * chunk_size);
    out.resize(out.size() + room);
    state->avail_in = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(unread, std::numeric_limits<std::int32_t>::max()));
    state->next_out = reinterpret_cast<std::uint8_t*>(&out[out.size() - room]);
    state->avail_out = static_cast<std::uint32_t>(room);
    const int status = isal_inflate(state.get());
    out.resize(out.size() - state->avail_out);
    if (status != ISAL_DECOMP_OK) {
      region.fail(ErrorCode::malformed, offset, "the compressed data is damaged");
    }
    if (out.size() > most_bytes) {
      region.fail(ErrorCode::limit, offset,
                  format("the compressed data inflates to more than {} bytes", most_bytes));
    }
    const bool is_stuck = state->avail_out == room && offset + length - position() == unread;
    if (is_stuck && state->block_state != ISAL_BLOCK_FINISH) {
      region.fail(ErrorCode::truncated, position(), "truncated: the compressed data ends early");
    }
  }
  return position() - static_cast<std::uint64_t>(state->read_in_length / 8);  // it reads ahead
}

}  // namespace dverg::elf
