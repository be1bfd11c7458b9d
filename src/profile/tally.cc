#include "profile/tally.h"

#include <algorithm>
#include <map>

#include "base/format.h"
#include "module/module.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

using capture::SourceInfo;
using capture::SourceKind;
using module::Image;

// perf takes multiples of 8 that fit 16 bits.
constexpr std::uint32_t largest_stack_dump = 65528;
constexpr std::size_t most_modules_named = 3;

std::string share(std::uint64_t part, std::uint64_t whole) {
  // Rounded down, so that only all of them are 100%.
  const auto tenths =
      static_cast<unsigned>(1000.0 * static_cast<double>(part) / static_cast<double>(whole));
  return format("{}.{}%", tenths / 10, tenths % 10);
}

// The reasons for incomplete stacks, most frequent first.
std::vector<StackEnd> reasons(const Tally& tally) {
  std::map<StackEnd, std::uint64_t> counts;
  for (const auto& [where, stacks] : tally.last_images) counts[where.first] += stacks;
  return most_frequent_first(counts);
}

std::string count_ends(const Tally& tally, const SourceInfo& source) {
  const bool is_recording = source.kind == SourceKind::recording;
  if (tally.stacks == 0) return is_recording ? "the recording has no samples" : "no threads";
  std::string text = counted(tally.stacks, is_recording ? "stack" : "thread");
  if (tally.samples != tally.stacks) text += format(" of {}", tally.samples);
  const std::uint64_t complete = tally.ends[static_cast<std::size_t>(StackEnd::root)];
  text += format(": {} complete ({})", complete, share(complete, tally.stacks));
  for (const StackEnd end : reasons(tally)) {
    text += format(", {} {}", tally.ends[static_cast<std::size_t>(end)], in_words(end));
  }
  if (tally.guessed_stacks != 0) {
    text += format("; {} with callers guessed from frame pointers", tally.guessed_stacks);
  }
  return text;
}

bool is_generated(const Image* image) {
  return image != nullptr && image->kind() == Image::Kind::anonymous;
}

bool mostly_end_in_generated_code(const Tally& tally, StackEnd end) {
  std::uint64_t count = 0;
  for (const auto& [where, stacks] : tally.last_images) {
    if (where.first == end && is_generated(where.second)) count += stacks;
  }
  return count * 2 > tally.ends[static_cast<std::size_t>(end)];
}

std::string where_they_end(const Tally& tally, StackEnd end) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [where, stacks] : tally.last_images) {
    if (where.first != end) continue;
    const std::string name = where.second != nullptr ? where.second->name() : "unmapped memory";
    counts[is_generated(where.second) ? "generated code" : name] += stacks;
  }
  return listed(most_frequent_first(counts), most_modules_named);
}

std::string advise_on_dump(const SourceInfo& source) {
  if (source.kind == SourceKind::core) {
    return "the core lacks part of the stack; check 'ulimit -c' and the free disk space";
  }
  if (source.kind == SourceKind::process) return "part of the stack could not be read";
  std::uint32_t size = 0;
  for (const capture::Event& event : source.events) size = std::max(size, event.stack_size);
  if (source.is_live) {
    return size >= largest_stack_dump
               ? "the kernel copies at most 64 KB of a stack, and stops at a page that is not in "
                 "memory; the outermost callers are missing"
               : format("{} bytes of each stack were copied; pass --stack-size {}", size,
                        largest_stack_dump);
  }
  if (size >= largest_stack_dump) {
    return "perf copies no more stack than this; build with -fno-omit-frame-pointer and record "
           "with --call-graph fp";
  }
  return format("perf copied at most {} bytes of each stack; record with --call-graph dwarf,{}",
                size, std::clamp(size * 4, std::uint32_t{8192}, largest_stack_dump));
}

// Empty where another note says it.
std::string advise(const Tally& tally, StackEnd end, const SourceInfo& source) {
  if ((end == StackEnd::no_unwind_info || end == StackEnd::call_chain_ended) &&
      mostly_end_in_generated_code(tally, end)) {
    return "in generated code; make its compiler keep frame pointers, as java "
           "-XX:+PreserveFramePointer does";
  }
  switch (end) {
    case StackEnd::stack_dump_too_short:
      return advise_on_dump(source);
    case StackEnd::no_unwind_info:
      return format("in {}; build that code with -fasynchronous-unwind-tables or frame pointers",
                    where_they_end(tally, end));
    case StackEnd::stack_switched:
      return format("in {}; Go's runtime works on a stack of its own there{}",
                    where_they_end(tally, end),
                    source.kind == SourceKind::recording && !source.is_live
                        ? "; --call-graph fp sees past that"
                        : "");
    case StackEnd::loop:
    case StackEnd::bad_return_address:
      return format(
          "in {}; an exception was landing, the stack is corrupt, or the unwind info is wrong",
          where_they_end(tally, end));
    case StackEnd::too_deep:
      return "only the innermost frames are shown";
    case StackEnd::call_chain_ended:
      return format("in {}; code without frame pointers needs --call-graph dwarf",
                    where_they_end(tally, end));
    case StackEnd::not_recorded:
      return source.kind == SourceKind::recording && !source.is_live
                 ? "record with --call-graph dwarf"
                 : "the thread's registers could not be read";
    case StackEnd::file_missing:
    case StackEnd::root:
      break;
  }
  return {};
}

void note_missing_files(const Tally& tally, const SourceInfo& source, const PlaceTable& places,
                        std::vector<std::string>& notes) {
  std::map<std::string, std::uint64_t> failures;
  for (const Image* image : places.images()) {
    const std::optional<Error>& failure = image->contents().failure;
    if (!failure) continue;
    const auto ended = tally.last_images.find(std::pair(StackEnd::file_missing, image));
    const bool has_remedy = std::string_view(failure->what()).ends_with("--sysroot /");
    const std::string_view remedy =
        image->kind() == Image::Kind::file && !has_remedy && !source.is_live
            ? "; pass --sysroot DIR with a copy of the original"
            : "";
    failures[format("{}{}", failure->what(), remedy)] +=
        ended != tally.last_images.end() ? ended->second : 0;
  }
  std::vector<std::string> lines = most_frequent_first(failures);
  if (lines.size() > most_modules_named + 1) {
    lines.resize(most_modules_named);
    lines.push_back(format("{} more files are missing or have changed; 'dverg info' lists them",
                           failures.size() - most_modules_named));
  }
  notes.insert(notes.end(), lines.begin(), lines.end());
}

void note_missing_debug_info(const Tally& tally, const PlaceTable& places,
                             std::vector<std::string>& notes) {
  std::map<std::string, std::uint64_t> bare;
  for (const Image* image : places.images()) {
    // No package has the vDSO's debug info under its name.
    if (image->module() == nullptr || !image->name().starts_with('/')) continue;
    if (image->module()->debug() != nullptr) continue;
    const auto innermost = tally.innermost_images.find(image);
    bare[std::string(base_name(image->name()))] +=
        innermost != tally.innermost_images.end() ? innermost->second : 0;
  }
  if (bare.empty()) return;
  notes.push_back(
      format("no debug info for {}: build with -g, install -dbg or -dbgsym packages, "
             "or pass --debug-dir or --debuginfod",
             listed(most_frequent_first(bare), most_modules_named)));
}

void note_unnamed_generated_code(const PlaceTable& places, std::vector<std::string>& notes) {
  const auto is_unnamed = [](const Image* image) {
    return is_generated(image) && !image->contents().symbols && !image->contents().failure;
  };
  if (std::ranges::none_of(places.images(), is_unnamed)) return;
  notes.emplace_back(
      "generated code has no names: have its compiler write /tmp/perf-PID.map, as node "
      "--perf-basic-prof and jcmd PID Compiler.perfmap do");
}

}  // namespace

void Tally::add(const SampledStack& stack) {
  ++stacks;
  ++ends[static_cast<std::size_t>(stack.end)];
  guessed_stacks += stack.is_guessed ? 1 : 0;
  const bool is_empty = stack.places.empty();
  if (!is_empty) ++innermost_images[as_place(stack.places.front()).key.image];
  if (stack.end != StackEnd::root) {
    ++last_images[{stack.end, is_empty ? nullptr : as_place(stack.places.back()).key.image}];
  }
}

void Tally::merge(const Tally& other) {
  samples += other.samples;
  stacks += other.stacks;
  guessed_stacks += other.guessed_stacks;
  for (std::size_t end = 0; end < stack_end_count; ++end) ends[end] += other.ends[end];
  for (const auto& [where, count] : other.last_images) last_images[where] += count;
  for (const auto& [image, count] : other.innermost_images) innermost_images[image] += count;
}

StackSummary summarize(const Tally& tally, const SourceInfo& source, const PlaceTable& places) {
  std::vector<std::string> notes{count_ends(tally, source)};
  if (const std::vector<StackEnd> ends = reasons(tally); !ends.empty()) {
    const std::string advice = advise(tally, ends.front(), source);
    if (!advice.empty()) notes.push_back(format("{}: {}", in_words(ends.front()), advice));
  }
  note_missing_files(tally, source, places, notes);
  if (source.lost_samples != 0) {
    notes.push_back(format("the kernel lost {} ({}); {}", counted(source.lost_samples, "sample"),
                           share(source.lost_samples, source.lost_samples + tally.samples),
                           source.is_live ? "pass a lower --frequency or --stack-size"
                                          : "record with a lower -F or a larger -m"));
  }
  note_missing_debug_info(tally, places, notes);
  note_unnamed_generated_code(places, notes);
  return {.samples = tally.samples,
          .lost_samples = source.lost_samples,
          .stacks = tally.stacks,
          .ends = tally.ends,
          .guessed_stacks = tally.guessed_stacks,
          .notes = std::move(notes)};
}

}  // namespace dverg::profile
