#include "profile/gzip.h"

namespace dverg::profile {

GzipWriter::GzipWriter(const Sink& sink)
    : sink_(&sink), workspace_(ISAL_DEF_LVL1_DEFAULT), output_(64 << 10) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 1;
  stream_->level_buf = workspace_.data();
  stream_->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
}

void GzipWriter::write(std::string_view bytes, bool is_last) {
  // ISA-L only reads its input.
  stream_->next_in = const_cast<std::uint8_t*>(as_bytes(bytes).data());
  stream_->avail_in = static_cast<std::uint32_t>(bytes.size());
  stream_->end_of_stream = is_last ? 1 : 0;
  while (is_last ? stream_->internal_state.state != ZSTATE_END : stream_->avail_in != 0) {
    stream_->next_out = output_.data();
    stream_->avail_out = static_cast<std::uint32_t>(output_.size());
    if (isal_deflate(stream_.get()) != COMP_OK) throw Error(ErrorCode::io, "compression failed");
    (*sink_)({reinterpret_cast<const char*>(output_.data()), output_.size() - stream_->avail_out});
  }
}

}  // namespace dverg::profile
