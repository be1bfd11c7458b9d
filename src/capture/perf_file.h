// The perf.data container. A file has a header, the events, the records, and then the features. A
// stream, which perf writes to a pipe, has records only, and the first of them hold the events and
// features. With `perf record -z`, the kernel's records are one zstd stream, cut anywhere into
// records of their own.
#pragma once

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "base/warnings.h"
#include "capture/perf_events.h"
#include "capture/perf_features.h"
#include "capture/record_input.h"
#include "capture/recording_facts.h"
#include "dverg/file_access.h"

namespace dverg::capture {

// Records that perf adds to the kernel's.
enum PerfRecordType : std::uint32_t {
  record_event = 64,  // the lowest
  record_tracing_data = 66,
  record_build_id = 67,
  record_round = 68,
  record_aux_trace = 71,
  record_feature = 80,
  record_compressed = 81,
  record_compressed_padded = 83,
};

class PerfFile {
 public:
  // Reads as far as the events, and throws `Error` if it cannot. "-" is standard input.
  PerfFile(const std::string& path, Warnings& warnings);
  PerfFile(const PerfFile&) = delete;
  PerfFile& operator=(const PerfFile&) = delete;

  const std::string& name() const { return name_; }
  const EventTable& events() const { return events_; }
  RecordingFacts& facts() { return facts_; }

  // In the order of the file, and inflated. An early end becomes a warning.
  std::optional<Record> next();
  // Whether records that are kept take memory, as those in a mapped file do not.
  bool copies_records() const { return is_stream_ || inflated_ != nullptr || copies_files(); }
  // How much has been read, counted after inflating.
  std::uint64_t progress() const {
    return input_->offset() + (inflated_ ? inflated_->offset() : 0);
  }

 private:
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };
  struct Header;

  void open(const std::string& path);
  void copy_to_temporary_file();
  void read_stream_start();
  void read_file_header();
  void read_events(const Header& header);
  void read_features(const Header& header);
  void use_feature(Feature feature, Bytes bytes);
  void warn_of_features(ErrorCode code);
  std::vector<std::uint8_t> read_extent(Extent extent) const;

  std::optional<Record> read_record();
  void count_inflated_record();
  void start_inflating(Record record);
  std::size_t inflate(std::span<std::uint8_t> into);

  std::string name_;
  Warnings* warnings_;
  Descriptor file_;
  std::uint64_t file_size_ = 0;
  bool is_stream_ = false;
  bool lacks_end_ = false;
  bool has_ended_ = false;
  EventTable events_;
  RecordingFacts facts_;

  std::unique_ptr<RecordInput> input_;
  std::unique_ptr<RecordInput> inflated_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{nullptr, ZSTD_freeDCtx};
  ZSTD_inBuffer payload_{};
  std::shared_ptr<const void> payload_block_;
  bool is_drained_ = true;
  std::uint64_t inflated_records_ = 0;
};

}  // namespace dverg::capture
