// The layout of `perf script -F +pid`. Its readers (Firefox Profiler, speedscope, FlameGraph) take
// a frame as "ADDRESS NAME (MODULE)", where the module has no spaces, and ignore what follows.
#include <array>
#include <charconv>

#include "profile/spelling.h"
#include "profile/streaming.h"

namespace dverg::profile {
namespace {

constexpr std::string_view unknown = "[unknown]";

void add_padded(Text& text, std::uint64_t value, std::size_t width, char fill, int base = 10) {
  std::array<char, 20> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), value, base).ptr;
  const auto size = static_cast<std::size_t>(end - digits.data());
  text.repeat(fill, width - std::min(width, size)).add({digits.data(), size});
}

void begin_frame(Text& text, std::uint64_t address) {
  add_padded(text.add('\t'), address, 16, ' ', 16);
  text.add(' ');
}

// Readers drop a frame whose name opens with a bracket.
void add_function(Text& text, std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  if (name.starts_with(anonymous)) {
    text.add("{anonymous}");
    name.remove_prefix(anonymous.size());
  } else if (name.starts_with('(')) {
    text.add("\\x28");
    name.remove_prefix(1);
  }
  add_printable(text, name);
}

// Without the last newline. perf shows a return address from the kernel's chain as it is, and one
// from its own unwinder less one; `bias` makes up for that.
void add_place(Text& text, const Place& place, std::uint64_t bias) {
  for (const Frame& frame : frames_or_blank(place.location)) {
    begin_frame(text, place.key.position + bias);
    add_function(text, frame.function.empty() ? unknown : frame.function);
    if (!frame.function.empty() && place.function_offset) {
      text.add('+').hex(*place.function_offset + bias);
    }
    if (frame.inlined) text.add(" (inlined)\n");
  }
  std::string module = printable(place.module.empty() ? unknown : place.module);
  replace_all(module, ' ', "\\x20");
  text.add(" (").add(module).add(')');
}

// A line that opens with a space is a frame, with '#' a comment, and with '{' JSON.
void add_thread_name(Text& text, const Stack& stack) {
  std::string_view name = stack.thread;
  if (name.empty()) {
    text.add(':').decimal(stack.tid);
  } else if (std::string_view(" #{").find(name.front()) != std::string_view::npos) {
    add_padded(text.add("\\x"), static_cast<std::uint8_t>(name.front()), 2, '0', 16);
    name.remove_prefix(1);
  }
  add_printable(text, name);
}

class Formatter {
 public:
  static constexpr bool shows_lines = false;

  explicit Formatter(const capture::SourceInfo& source) {
    for (const capture::Event& event : source.events) {
      event_width_ = std::max(event_width_, event.name.size());
    }
  }

  void add(Text& text, const SampledStack& stack) {
    add_header(text, stack);
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      const FrameOrigin origin = stack.frames[index].origin;
      const Place& place = as_place(stack.places[index]);
      const bool is_from_chain =
          origin == FrameOrigin::call_chain ||
          (origin == FrameOrigin::frame_pointer && !stack.sample->user_state);
      const std::size_t bias = is_from_chain ? 1 : 0;
      text.add(places_.get((place.id * 2) + bias, [&](Text& to) { add_place(to, place, bias); }));
      if (origin == FrameOrigin::frame_pointer) [[unlikely]]
        text.add(" [guessed from frame pointer]");
      text.add('\n');
    }
    if (stack.end != StackEnd::root) {
      text.add(ends_.get(static_cast<std::size_t>(stack.end), [&](Text& to) {
        begin_frame(to, 0);
        to.add(incomplete_marker(stack.end)).add(" (").add(unknown).add(")\n");
      }));
    }
    text.add('\n');
  }

 private:
  void add_header(Text& text, const Stack& stack) const {
    constexpr std::size_t id_width = 5;
    add_thread_name(text, stack);
    text.add(' ');
    // Readers take only digits, and the kernel gives -1 for a task that is being reaped.
    add_padded(text, static_cast<std::uint32_t>(stack.pid), id_width, ' ');
    const std::size_t tid_start = text.add('/').size();
    text.decimal(static_cast<std::uint32_t>(stack.tid)).pad_to(tid_start + id_width).add(' ');
    if (stack.cpu) {
      add_padded(text.add('['), *stack.cpu, 3, '0');
      text.add("] ");
    }
    // Firefox Profiler skips a sample without a time.
    const std::uint64_t microseconds = stack.time.value_or(0) / 1000;
    add_padded(text, microseconds / 1'000'000, 5, ' ');
    add_padded(text.add('.'), microseconds % 1'000'000, 6, '0');
    add_padded(text.add(": "), stack.weight, 10, ' ');
    text.add(' ').repeat(' ', event_width_ - std::min(event_width_, stack.event.size()));
    add_printable(text, stack.event);
    text.add(": \n");
  }

  TextCache places_;
  TextCache ends_;
  std::size_t event_width_ = 0;
};

}  // namespace

void write_perf_script(Pipeline& pipeline, const Sink& sink) {
  write_in_order<Formatter>(pipeline, sink);
}

}  // namespace dverg::profile
