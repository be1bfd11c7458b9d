// What the formats that write sample by sample have in common.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "profile/formats.h"

namespace dverg::profile {

// Pieces of text by number, each made when it is first asked for.
class TextCache {
 public:
  // `make` adds the piece to the text that it is given. The view is valid until the next call.
  template <typename Make>
  std::string_view get(std::size_t number, const Make& make) {
    if (number >= pieces_.size()) [[unlikely]]
      pieces_.resize(number + 1);
    Piece& piece = pieces_[number];
    if (piece.size == 0) [[unlikely]] {
      piece.begin = text_.size();
      make(text_);
      piece.size = text_.size() - piece.begin;
    }
    return {text_.view().data() + piece.begin, piece.size};
  }

 private:
  struct Piece {
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  Text text_;
  std::vector<Piece> pieces_;
};

// Each worker has a `Formatter`, made from the source's description, with `add(Text&, stack)` and
// `shows_lines`.
template <typename Formatter>
void write_in_order(Pipeline& pipeline, const Sink& sink) {
  struct Worker {
    Text text;
    Formatter formatter;
  };
  std::vector<Worker> workers;
  workers.reserve(pipeline.workers());
  while (workers.size() < pipeline.workers()) workers.push_back({{}, Formatter(pipeline.source())});

  const auto format_batch = [&](std::span<const SampledStack> stacks, unsigned number) {
    Worker& worker = workers[number];
    worker.text.clear();
    for (const SampledStack& stack : stacks) worker.formatter.add(worker.text, stack);
  };
  const auto write_batch = [&](std::span<const SampledStack> stacks, unsigned number) {
    if (!stacks.empty()) sink(workers[number].text.view());
  };
  pipeline.run({.lines = Formatter::shows_lines}, format_batch, write_batch);
}

}  // namespace dverg::profile
