#include "capture/perf_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <bit>
#include <cstdio>

#include "base/format.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "capture/limits.h"

namespace dverg::capture {
namespace {

constexpr std::size_t stream_header_size = 16;

bool has_feature(std::uint64_t features, Feature feature) {
  return (features >> static_cast<unsigned>(feature) & 1) != 0;
}

void check_magic(Bytes start, const std::string& name) {
  const auto refuse = [&](ErrorCode code, std::string_view cause) {
    return Error(code, cause, {.file = name});
  };
  const std::string_view magic = as_text(start).substr(0, 8);
  if (start.empty()) throw refuse(ErrorCode::wrong_format, "not a perf recording: it is empty");
  if (magic == "2ELIFREP") {
    throw refuse(ErrorCode::unsupported, "recordings of the other byte order are not supported");
  }
  if (magic != "PERFILE2") throw refuse(ErrorCode::wrong_format, "not a perf recording");
  if (start.size() < stream_header_size) {
    throw refuse(ErrorCode::truncated, "truncated: the recording ends inside its header");
  }
}

// None if the input holds no whole record.
std::optional<Record> take_record(RecordInput& input) {
  const Bytes header = input.peek(sizeof(perf_event_header));
  if (header.size() < sizeof(perf_event_header)) return std::nullopt;
  const std::size_t size = load<perf_event_header>(header.data()).size;
  if (size < header.size()) throw Error(ErrorCode::malformed, "a record has an impossible size");
  const Bytes bytes = input.peek(size);
  if (bytes.size() < size) return std::nullopt;
  input.advance(size);
  return Record{bytes, input.block()};
}

// Two types are followed by data that their size does not count.
std::uint64_t size_after(const Record& record) {
  if (record.type() == record_aux_trace) return Fields(record.body()).u64();
  if (record.type() == record_tracing_data) return Fields(record.body()).u32();
  return 0;
}

}  // namespace

struct PerfFile::Header {
  std::uint64_t magic;
  std::uint64_t size;
  std::uint64_t event_size;
  Extent events;
  Extent data;
  Extent event_types;
  std::uint64_t features;  // the first of four words
};

PerfFile::PerfFile(const std::string& path, Warnings& warnings)
    : name_(path == "-" ? "standard input" : path), warnings_(&warnings) {
  open(path);
  const Bytes start = input_->peek(stream_header_size);
  check_magic(start, name_);
  try {
    if (load<std::uint64_t>(&start[8]) == stream_header_size) {
      read_stream_start();
    } else {
      if (is_stream_) copy_to_temporary_file();
      read_file_header();
    }
    if (events_.all().empty()) throw Error(ErrorCode::malformed, "it describes no event");
  } catch (const Error& error) {
    if (!error.place().file.empty()) throw;
    throw Error(error.code(), format("the recording's header is unusable: {}", error.what()),
                {.file = name_});
  }
}

void PerfFile::open(const std::string& path) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
  file_ = Descriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : ::open(path.c_str(), flags));
  struct stat status{};
  if (!file_ || ::fstat(file_.get(), &status) != 0) throw io_error(name_);
  if (S_ISDIR(status.st_mode)) {  // as --kcore and --threads write
    file_ = Descriptor(::openat(file_.get(), "data", flags));
    if (!file_ || ::fstat(file_.get(), &status) != 0) throw io_error(name_, EISDIR);
  }
  is_stream_ = !S_ISREG(status.st_mode);
  if (is_stream_) {
    ::fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);  // fewer switches to the writer, if it is allowed
    input_ = RecordInput::of_stream(
        [this](std::span<std::uint8_t> into) { return read_some(file_.get(), name_, into); });
    return;
  }
  file_size_ = status.st_size;
  facts_.finished = RecordingFacts::time_of(status.st_mtim);
  input_ = RecordInput::of_file(file_.get(), name_, 0, file_size_);
}

// The build ids come last, and no sample may be used before them.
void PerfFile::copy_to_temporary_file() {
  const std::string copy_name = "a temporary copy of " + name_;
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> copy(std::tmpfile(), close);
  if (!copy) throw io_error(copy_name);
  for (Bytes part; !(part = input_->peek(RecordInput::longest_peek)).empty();) {
    if (std::fwrite(part.data(), part.size(), 1, copy.get()) != 1) throw io_error(copy_name);
    input_->advance(part.size());
  }
  if (std::fflush(copy.get()) != 0) throw io_error(copy_name);
  file_ = Descriptor(::fcntl(::fileno(copy.get()), F_DUPFD_CLOEXEC, 0));
  file_size_ = input_->offset();
  is_stream_ = false;
}

void PerfFile::read_stream_start() {
  input_->advance(stream_header_size);
  for (Bytes header; (header = input_->peek(4)).size() == 4;) {
    const auto type = load<std::uint32_t>(header.data());
    if (type != record_event && type != record_feature && type != record_tracing_data) return;
    const std::optional<Record> record = take_record(*input_);
    if (!record) return;
    Fields fields(record->body());
    if (type == record_event) {
      fields.skip(4);
      const std::uint32_t size = std::max<std::uint32_t>(fields.u32(), PERF_ATTR_SIZE_VER0);
      fields.skip(size - 8);
      events_.add(record->body().first(size), fields.rest());
    } else if (type == record_feature) {
      const auto feature = static_cast<Feature>(std::min<std::uint64_t>(fields.u64(), 0xff));
      use_feature(feature, fields.rest());
    }
    if (!input_->skip(size_after(*record))) lacks_end_ = true;
  }
}

std::vector<std::uint8_t> PerfFile::read_extent(Extent extent) const {
  if (extent.offset > file_size_ || extent.size > file_size_ - extent.offset) {
    throw Error(ErrorCode::truncated, format("the file ends after {} bytes", file_size_));
  }
  if (extent.size > limits::recording_section) throw Error(ErrorCode::limit, "it is too large");
  std::vector<std::uint8_t> bytes(extent.size);
  const ssize_t count =
      ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(extent.offset));
  if (count < 0) throw io_error(name_);
  if (count != std::ssize(bytes))
    throw Error(ErrorCode::truncated, "it was cut short while it was read");
  return bytes;
}

void PerfFile::read_file_header() {
  const auto header = load<Header>(read_extent({0, sizeof(Header)}).data());
  if (has_feature(header.features, Feature::directory)) {
    throw Error(ErrorCode::unsupported,
                "recordings in several files are not supported: record without --threads",
                {.file = name_});
  }
  read_events(header);

  // perf fills in the size when it stops, so the size is 0 if it was killed.
  const std::uint64_t begin = std::min(header.data.offset, file_size_);
  lacks_end_ = header.data.size == 0 || header.data.size > file_size_ - begin;
  input_ = RecordInput::of_file(file_.get(), name_, begin,
                                lacks_end_ ? file_size_ : begin + header.data.size);
  if (!lacks_end_) read_features(header);
}

void PerfFile::read_events(const Header& header) {
  if (header.event_size < PERF_ATTR_SIZE_VER0 + sizeof(Extent)) {
    throw Error(ErrorCode::malformed, "its events are too small");
  }
  const std::vector<std::uint8_t> table = read_extent(header.events);
  std::uint64_t ids_size = 0;
  for (Fields events(table); events.remaining() >= header.event_size;) {
    const Bytes attributes = events.bytes(header.event_size - sizeof(Extent));
    const std::vector<std::uint8_t> ids = read_extent(events.whole<Extent>());
    ids_size += ids.size();
    if (ids_size > file_size_) throw Error(ErrorCode::malformed, "its events overlap");
    events_.add(attributes, ids);
  }
}

void PerfFile::read_features(const Header& header) {
  for (const Feature feature : features_read) {
    if (!has_feature(header.features, feature)) continue;
    const std::uint64_t below = (std::uint64_t{1} << static_cast<unsigned>(feature)) - 1;
    const std::uint64_t entry = header.data.offset + header.data.size +
                                (std::popcount(header.features & below) * sizeof(Extent));
    try {
      use_feature(feature, read_extent(load<Extent>(read_extent({entry, sizeof(Extent)}).data())));
    } catch (const Error& error) {
      warn_of_features(error.code());
    }
  }
}

void PerfFile::use_feature(Feature feature, Bytes bytes) {
  try {
    read_feature(feature, bytes, facts_, events_);
  } catch (const Error&) {
    warn_of_features(ErrorCode::malformed);
  }
}

void PerfFile::warn_of_features(ErrorCode code) {
  warnings_->add({code,
                  "the recording's description is damaged or cut short, so build ids and event "
                  "names may be missing",
                  {.file = name_}});
}

std::optional<Record> PerfFile::next() {
  if (has_ended_) return std::nullopt;
  try {
    if (std::optional<Record> record = read_record()) return record;
    if (lacks_end_ || !input_->peek(1).empty() || (inflated_ && !inflated_->peek(1).empty())) {
      warnings_->add({ErrorCode::truncated,
                      "the recording is cut short; the samples before the cut were read",
                      {.file = name_, .offset = input_->offset()}});
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::io) throw;
    warnings_->add({error.code() == ErrorCode::limit ? ErrorCode::limit : ErrorCode::malformed,
                    format("the recording is cut short by damage ({}); the samples before it were "
                           "read",
                           error.what()),
                    {.file = name_, .offset = input_->offset()}});
  }
  has_ended_ = true;
  return std::nullopt;
}

std::optional<Record> PerfFile::read_record() {
  while (true) {
    if (inflated_) {
      if (std::optional<Record> inner = take_record(*inflated_)) {
        count_inflated_record();
        return inner;
      }
    }
    std::optional<Record> record = take_record(*input_);
    if (!record) return record;
    if (record->type() != record_compressed && record->type() != record_compressed_padded) {
      if (!input_->skip(size_after(*record))) lacks_end_ = true;
      return record;
    }
    start_inflating(std::move(*record));
  }
}

void PerfFile::count_inflated_record() {
  const std::uint64_t stored = input_->offset();
  if (++inflated_records_ > limits::freely_inflated_records + (limits::records_per_byte * stored) ||
      inflated_->offset() >
          limits::freely_inflated_recording + (limits::recording_ratio * stored)) {
    throw Error(ErrorCode::limit, "the compressed records inflate past the limit");
  }
}

void PerfFile::start_inflating(Record record) {
  if (!inflated_) {
    zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
    inflated_ =
        RecordInput::of_stream([this](std::span<std::uint8_t> into) { return inflate(into); });
  }
  Fields fields(record.body());
  const Bytes payload =
      record.type() == record_compressed ? fields.rest() : fields.bytes(fields.u64());
  payload_ = {payload.data(), payload.size(), 0};
  payload_block_ = std::move(record.block);
  is_drained_ = false;
}

std::size_t PerfFile::inflate(std::span<std::uint8_t> into) {
  // A step that stays in the cache until its records have been looked at.
  constexpr std::size_t step = std::size_t{256} << 10;
  ZSTD_outBuffer out{into.data(), std::min(into.size(), step), 0};
  while (!is_drained_ && out.pos == 0) {
    if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &out, &payload_)) != 0) {
      throw Error(ErrorCode::malformed, "the compressed data cannot be inflated");
    }
    is_drained_ = payload_.pos == payload_.size && out.pos < out.size;
  }
  return out.pos;
}

}  // namespace dverg::capture
