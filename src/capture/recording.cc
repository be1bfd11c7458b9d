// perf.data as a source: the file's records, put in order, then replayed.
#include "base/format.h"
#include "base/limits.h"
#include "capture/perf_file.h"
#include "capture/record_order.h"
#include "capture/replay.h"
#include "capture/sources.h"
#include "capture/thread_clocks.h"

namespace dverg::capture {
namespace {

class Recording final : public TimedSource {
 public:
  Recording(const std::string& path, const RecordingOptions& options, module::ImageCache& images)
      : file_(path, warnings_),
        replay_(file_.events(), file_.facts(), options, images),
        info_{.architecture = replay_.architecture(), .events = file_.events().describe()} {
    for (const PerfEvent& event : file_.events().all()) warn_of_unread_stacks(event.attributes);
  }

  const SourceInfo& info() const override { return info_; }
  std::vector<Error> take_warnings() override { return warnings_.take(); }
  Timeline timeline() const override { return clocks_.timeline(); }

  bool next(SampleBatch& batch) override {
    // Where samples are sparse, each keeps a block of its own.
    constexpr std::uint64_t batch_input = std::uint64_t{16} << 20;
    BatchBuilder builder(batch);
    std::uint64_t start = file_.progress();
    while (!builder.is_full() && file_.progress() - start < batch_input) {
      if (const std::optional<TimedRecord> timed = order_.take()) {
        guard(timed->record, [&] {
          replay_.apply(*timed, builder);
          clocks_.follow(*timed);
        });
      } else if (!has_ended_) {
        read_record();
      } else {
        replay_.finish(builder);
        if (batch.samples.empty()) warn_of_losses();
        break;
      }
      if (batch.samples.empty()) start = file_.progress();
    }
    info_.lost_samples = replay_.lost_samples();
    return !batch.samples.empty();
  }

 private:
  void read_record() {
    std::optional<Record> record = file_.next();
    if (!record) {
      has_ended_ = true;
      order_.end_input();
    } else if (Replay::needs(record->type()) || ThreadClocks::is_switch(*record)) {
      std::uint64_t time = 0;
      if (!guard(*record, [&] { time = file_.events().time_of(*record); })) return;
      order_.add({std::move(*record), time, file_.progress()}, file_.copies_records()
                                                                   ? limits::waiting_copied_bytes
                                                                   : limits::waiting_mapped_bytes);
    } else if (record->type() == record_round) {
      order_.end_round();
    } else if (record->type() == record_build_id) {
      guard(*record, [&] { replay_.renew_file(read_build_id(*record, file_.facts())); });
    }
  }

  template <typename Work>
  bool guard(const Record& record, const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::limit) warn(error.code(), error.what());
      if (damaged_count_++ == 0) first_damaged_type_ = record.type();
      return false;
    }
  }

  void warn(ErrorCode code, std::string_view cause) {
    warnings_.add({code, cause, {.file = file_.name()}});
  }

  void warn_of_unread_stacks(const perf_event_attr& event) {
    if ((event.sample_type & PERF_SAMPLE_STACK_USER) != 0 && !info_.architecture) {
      const std::string& machine = file_.facts().machine;
      warn(ErrorCode::unsupported, format("stack dumps of {} cannot be unwound",
                                          machine.empty() ? "an unknown machine" : machine));
    }
    if ((event.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
        (event.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) {
      warn(ErrorCode::unsupported, "LBR call stacks are not read: record with --call-graph dwarf");
    }
  }

  void warn_of_losses() {
    if (damaged_count_ != 0) {
      warn(ErrorCode::malformed, format("damaged records were skipped: {}, the first of type {}",
                                        damaged_count_, first_damaged_type_));
    }
    if (order_.late_count() != 0) {
      warn(ErrorCode::limit,
           format("records were too far out of order to be sorted: {}; record with a smaller "
                  "--mmap-pages, to a file, and without -z",
                  order_.late_count()));
    }
  }

  Warnings warnings_;
  PerfFile file_;
  RecordOrder order_;
  Replay replay_;
  SourceInfo info_;
  ThreadClocks clocks_{file_.events()};
  bool has_ended_ = false;
  std::uint64_t damaged_count_ = 0;
  std::uint32_t first_damaged_type_ = 0;
};

}  // namespace

std::unique_ptr<TimedSource> open_recording(const std::string& path,
                                            const RecordingOptions& options,
                                            module::ImageCache& images) {
  return std::make_unique<Recording>(path, options, images);
}

}  // namespace dverg::capture
