// What the analysis of fields needs of a source: how many samples each instruction has, and the
// registers or data addresses of a bounded share of them. Nothing is unwound.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "capture/sample.h"
#include "dverg/fields.h"

namespace dverg::profile {

// Where samples landed.
struct Site {
  const module::Image* image = nullptr;  // null where nothing is mapped
  std::uint64_t offset = 0;              // in the image
  std::uint32_t event = 0;
  bool is_precise = false;
  bool in_kernel = false;

  bool operator==(const Site&) const = default;
  template <typename Hash>
  // NOLINTNEXTLINE(readability-identifier-naming): Abseil's name
  friend Hash AbslHashValue(Hash hash, const Site& site) {
    return Hash::combine(std::move(hash), site.image, site.offset, site.event);
  }
};

// A sample that may tell which address was touched.
struct Sighting {
  Site site;
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::string_view thread;
  std::uint64_t ordinal = 0;
  std::uint64_t code_address = 0;  // in the process
  std::uint64_t data_address = 0;
  std::optional<Registers> registers;
};

// It keeps the sampled images alive, and borrows the names of threads from the source.
class FieldSamples {
 public:
  explicit FieldSamples(unsigned workers) : parts_(workers) {}

  // Workers may call it side by side, as from a stage of a `Pipeline`. `ordinal` is the sample's
  // place in its source.
  void add(const capture::Sample& sample, std::uint64_t ordinal, unsigned worker);
  // Adds all of a source, as worker 0. Throws `Error` if the filter rejects every sample. That
  // takes one thread, so meanwhile another opens and indexes the debug info of the sampled images.
  void read(capture::SampleSource& source, const StackFilter& filter, unsigned threads);

  // These are for when no worker adds any more. They do not depend on which added what.
  HashMap<Site, Heat> sites() const;
  std::vector<const Sighting*> sightings() const;  // by ordinal

 private:
  struct alignas(64) Part {
    HashMap<Site, Heat> sites;
    HashMap<const module::Image*, std::shared_ptr<const module::Image>> images;
    std::deque<Sighting> sightings;
    unsigned halvings = 0;  // of the sightings
  };

  class Backlog;

  void read(capture::SampleSource& source, const StackFilter& filter, Backlog& backlog);

  std::vector<Part> parts_;
};

}  // namespace dverg::profile
