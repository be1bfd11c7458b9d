// "thread;outermost;...;innermost WEIGHT", as FlameGraph reads it. Many stacks of instructions are
// one stack of names, so they are merged again, as short lists of numbers.
#include <absl/types/span.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <string>

#include "base/hash_map.h"
#include "profile/formats.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

using Word = std::uint32_t;

// Numbers the names, as they are written.
class Vocabulary {
 public:
  // For a name that outlives the vocabulary. Most are known by their address.
  Word add_lasting(std::string_view name) {
    const auto [known, is_new] = lasting_.try_emplace({name.data(), name.size()});
    if (is_new) known->second = add(name);
    return known->second;
  }

  Word add(std::string_view name) {
    scratch_.clear();
    add_printable(scratch_, name);
    std::string word(scratch_.view());
    replace_all(word, ';', ":");
    // A line that ends in two numbers is read as a comparison of two profiles.
    const std::size_t last = word.find_last_not_of("0123456789.");
    if (last != std::string::npos && word[last] == ' ') word[last] = '_';

    if (const auto known = numbers_.find(word); known != numbers_.end()) return known->second;
    const auto number = static_cast<Word>(words_.size());
    numbers_.emplace(words_.emplace_back(storage_.copy_text(word)), number);
    return number;
  }

  std::string_view operator[](Word word) const { return words_[word]; }

  // Each word's position in alphabetical order.
  std::vector<Word> ranks() const {
    std::vector<Word> sorted(words_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, {}, [&](Word word) { return words_[word]; });
    std::vector<Word> ranks(words_.size());
    for (Word rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = rank;
    return ranks;
  }

 private:
  Text scratch_;
  Arena storage_;
  HashMap<std::string_view, Word> numbers_;
  HashMap<std::pair<const void*, std::size_t>, Word> lasting_;
  std::vector<std::string_view> words_;
};

class Folder {
 public:
  explicit Folder(const PlaceTable& places) : places_(&places), place_words_(places.size()) {}

  void add(const Aggregate::Entry& entry) {
    words_.assign({vocabulary_.add_lasting(entry.thread.empty() ? "[unknown]" : entry.thread)});
    if (entry.end != StackEnd::root) words_.push_back(end_word(entry.end));
    for (const std::uint32_t place : std::views::reverse(entry.places)) {
      for (const Word word : words_of(place)) words_.push_back(word);
    }
    auto known = line_numbers_.find(absl::MakeConstSpan(words_));
    if (known == line_numbers_.end()) {
      const Line& line = lines_.emplace_back(Line{storage_.copy(words_)});
      known = line_numbers_.emplace(line.words, lines_.size() - 1).first;
    }
    lines_[known->second].weight += entry.weight;
  }

  void write(const Sink& sink) {
    const std::vector<Word> ranks = vocabulary_.ranks();
    std::ranges::sort(lines_, [&](const Line& left, const Line& right) {
      const auto [one, other] = std::ranges::mismatch(left.words, right.words);
      return other != right.words.end() && (one == left.words.end() || ranks[*one] < ranks[*other]);
    });
    constexpr std::size_t chunk_size = 128 << 10;
    Text text;
    for (const Line& line : lines_) {
      for (const Word word : line.words) text.add(vocabulary_[word]).add(';');
      text.truncate(text.size() - 1);
      text.add(' ').decimal(line.weight).add('\n');
      if (text.size() >= chunk_size || &line == &lines_.back()) {
        sink(text.view());
        text.clear();
      }
    }
  }

 private:
  struct Line {
    std::span<const Word> words;
    std::uint64_t weight = 0;
  };

  Word end_word(StackEnd end) {
    std::optional<Word>& word = end_words_[static_cast<std::size_t>(end)];
    if (!word) word = vocabulary_.add(incomplete_marker(end));
    return *word;
  }

  Word unnamed_word(const Place& place) {
    const auto [known, is_new] = unnamed_words_.try_emplace(place.key.image);
    if (is_new) known->second = vocabulary_.add(unnamed_function(place));
    return known->second;
  }

  // Outermost first.
  std::span<const Word> words_of(std::uint32_t id) {
    if (!place_words_[id].empty()) [[likely]]
      return place_words_[id];
    const Place& place = (*places_)[id];
    const std::span frames = frames_or_blank(place.location);
    const std::span words = storage_.make_array<Word>(frames.size());
    std::ranges::transform(frames, words.rbegin(), [&](const Frame& frame) {
      return frame.function.empty() ? unnamed_word(place) : vocabulary_.add_lasting(frame.function);
    });
    return place_words_[id] = words;
  }

  Vocabulary vocabulary_;
  Arena storage_;
  const PlaceTable* places_;
  std::vector<std::span<const Word>> place_words_;
  std::array<std::optional<Word>, stack_end_count> end_words_;
  HashMap<const module::Image*, Word> unnamed_words_;
  std::vector<Word> words_;
  std::vector<Line> lines_;
  HashMap<absl::Span<const Word>, std::size_t> line_numbers_;
};

}  // namespace

void write_folded(const Aggregate& aggregate, std::uint32_t event, const Sink& sink) {
  Folder folder(aggregate.places());
  for (const Aggregate::Entry& entry : aggregate.entries()) {
    if (entry.event == event) folder.add(entry);
  }
  folder.write(sink);
}

}  // namespace dverg::profile
