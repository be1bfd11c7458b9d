// Turns the kernel's records, in order of time, into samples. It does not know where they come
// from.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "base/hash_map.h"
#include "capture/batch_builder.h"
#include "capture/kernel_images.h"
#include "capture/perf_events.h"
#include "capture/process_table.h"
#include "capture/record_order.h"
#include "capture/sample.h"
#include "capture/user_images.h"

namespace dverg::capture {

class Replay {
 public:
  // Borrows all but the options. Throws `Error` if a file that they name will not do.
  Replay(const EventTable& events, const RecordingFacts& facts, const RecordingOptions& options,
         module::ImageCache& images);

  static bool needs(std::uint32_t record_type);
  // Throws `Error` on a damaged record, which then has no effect.
  void apply(const TimedRecord& timed, BatchBuilder& batch);
  // In place of a mapping's record, for a caller who knows better what it shows.
  void map(const MappingRecord& mapping, std::shared_ptr<const module::Image> image);
  // For events that are live: takes from /proc what no record will tell, because it came before.
  void adopt_running_process(std::int32_t pid);
  void adopt_running_kernel();
  // Adds the samples whose user chain never came, as far as the batch has room.
  void finish(BatchBuilder& batch);
  // For when the facts have gained this file's build id.
  void renew_file(const std::string& path);

  std::optional<Architecture> architecture() const { return architecture_; }
  std::uint64_t lost_samples() const;

 private:
  // A sample taken in the kernel, whose user chain is recorded when the thread leaves the kernel.
  struct Deferred {
    Sample sample;
    std::vector<std::uint64_t> kernel_chain;
    std::shared_ptr<const module::AddressSpace> user_space;
    std::shared_ptr<const module::AddressSpace> kernel_space;
  };

  void add_mapping(const Record& record);
  void add_sample(const Record& record, BatchBuilder& batch);
  void emit(const Sample& sample, std::optional<std::uint64_t> cookie, BatchBuilder& batch);
  void complete(std::uint64_t cookie, Bytes chain, BatchBuilder& batch);

  const EventTable* events_;
  module::ImageCache* images_;
  std::optional<Architecture> architecture_;
  ProcessTable processes_;
  UserImages user_images_;
  KernelImages kernel_;

  HashMap<std::pair<std::uint64_t, std::int32_t>, std::uint64_t> last_counts_;
  std::multimap<std::uint64_t, Deferred> deferred_;  // by cookie
  std::uint64_t lost_in_buffers_ = 0;
  std::uint64_t lost_in_summary_ = 0;
  std::uint64_t lost_in_hardware_ = 0;
};

}  // namespace dverg::capture
