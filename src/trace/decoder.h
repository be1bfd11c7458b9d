// From the kernel's records to hits with values.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "dverg/value.h"
#include "trace/plan.h"

namespace dverg::trace {

// What all the hits of one spec at one site share. The plan owns it.
struct HitSource {
  std::string event{};
  std::string function{};
  std::string file{};  // empty if it is not known
  std::uint32_t line = 0;
  // Printed once, for `write_text` and `write_open_json`.
  std::string text{};
  std::string json{};
};

struct Hit {
  const HitSource* source = nullptr;
  std::int32_t pid = -1;
  std::int32_t tid = -1;
  std::uint64_t time = 0;  // nanoseconds
  ValueList values{};
};

// One line, with its end. The time is shown in seconds, as it is in the hit.
void write_text(Text& text, const Hit& hit);
// One object without its closing brace, so that the caller can add keys before "}\n".
void write_open_json(Text& text, const Hit& hit);

// The hits for which --count-by had one value.
struct Count {
  std::string text{};
  std::string json{};
  std::uint64_t hits = 0;
};
// The whole table, or one JSON line for each row.
void write_counts(Text& text, std::span<const Count> counts, bool as_json);

// Hits that were dropped because --if could not be evaluated.
struct Undecided {
  std::string reason{};  // "'p->size' is behind a null pointer"
  std::uint64_t hits = 0;
};

// For one thread. It borrows the finished plan.
class Decoder {
 public:
  explicit Decoder(const Plan& plan);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // Takes the records in order of time. Gives the first `most` hits that pass --if, in the order of
  // the source, and counts them if the plan `is_counting`; then they are not meant to be printed.
  // They borrow the record, and last until the next call. Throws `Error` if the record is too
  // short.
  std::span<const Hit> decode(const HitRecord& record, std::uint64_t most = UINT64_MAX);

  // Records up to this time may be missing, so no call that began by then has known entry values.
  // Call it before decoding any record, of any CPU, that may be later than a missing one.
  void note_loss(std::uint64_t until);

  // The most frequent first.
  std::vector<Count> counts() const;
  std::vector<Undecided> undecided() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg::trace
