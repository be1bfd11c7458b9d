#include "input.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstring>
#include <memory>
#include <thread>
#include <utility>

#include "base/descriptor.h"
#include "output.h"
#include "words.h"

namespace dverg::cli {
namespace {

constexpr std::size_t most_lines_in_batch = 256 << 10;
constexpr std::size_t buffer_size = 8 << 20;  // only what input reaches is ever touched
constexpr const char* input_name = "standard input";

bool input_arrives_within(int milliseconds) {
  pollfd readable{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return ::poll(&readable, 1, milliseconds) > 0;
}

// A client that asks one question at a time asks the next within microseconds. Waking an idle core
// takes longer than the answer does, so the reader stays awake for a moment, and lets the client
// run.
void stay_awake_for_input() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!input_arrives_within(0) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
}

class LineReader {
 public:
  // Blocks until a whole line is there. Returns false at the end of the input.
  bool fill() {
    while (!ended_ && line_end() == std::string_view::npos) {
      if (unread_.size() == buffer_size) {
        throw Error(ErrorCode::limit, "a line is longer than 8 MiB", {.file = input_name});
      }
      std::memmove(buffer_.get(), unread_.data(), unread_.size());
      unread_ = {buffer_.get(), unread_.size()};
      if (!at_start_) stay_awake_for_input();
      read_what_has_arrived();
      skip_rest_of_line_end();
    }
    if (std::exchange(at_start_, false)) refuse_utf16();
    return !unread_.empty();
  }

  void take_lines(const std::function<void(std::string_view)>& add) {
    for (std::size_t lines = 0; lines < most_lines_in_batch && !unread_.empty(); ++lines) {
      const std::size_t end = line_end();
      if (end == std::string_view::npos && !ended_) return;
      std::string_view line = unread_.substr(0, end);
      // Files that were joined have a byte order mark each.
      if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
      add(trimmed(line));
      follows_return_ = end != std::string_view::npos && unread_[end] == '\r';
      unread_.remove_prefix(end == std::string_view::npos ? unread_.size() : end + 1);
      skip_rest_of_line_end();
    }
  }

 private:
  // A line ends in LF, CR or both.
  std::size_t line_end() const {
    const auto* const end =
        std::ranges::find_if(unread_, [](char c) { return c == '\n' || c == '\r'; });
    return end == unread_.end() ? std::string_view::npos : end - unread_.begin();
  }

  // The LF of a CRLF may come with a later read.
  void skip_rest_of_line_end() {
    if (!unread_.empty() && std::exchange(follows_return_, false) && unread_.starts_with('\n'))
      unread_.remove_prefix(1);
  }

  // A short read means that the writer has no more to say, and saves the poll. After a long one
  // the writer is probably blocked on the pipe that we just drained, and gets a moment to go on.
  void read_what_has_arrived() {
    while (read_once() >= PIPE_BUF && unread_.size() < buffer_size) {
      if (!std::exchange(pipe_enlarged_, true)) enlarge_pipe(STDIN_FILENO);
      if (!input_arrives_within(1)) return;
    }
  }

  std::size_t read_once() {
    const std::size_t used = unread_.size();
    ssize_t count = 0;
    while ((count = ::read(STDIN_FILENO, buffer_.get() + used, buffer_size - used)) < 0) {
      if (errno == EAGAIN) {
        input_arrives_within(-1);
      } else if (errno != EINTR) {
        throw io_error(input_name);
      }
    }
    ended_ = count == 0;
    unread_ = {buffer_.get(), used + static_cast<std::size_t>(count)};
    return static_cast<std::size_t>(count);
  }

  void refuse_utf16() const {
    if (unread_.starts_with("\xff\xfe") || unread_.starts_with("\xfe\xff")) {
      throw Error(ErrorCode::unsupported, "the text is UTF-16; convert it with 'iconv -f utf-16'",
                  {.file = input_name});
    }
  }

  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(buffer_size);
  std::string_view unread_{buffer_.get(), 0};
  bool at_start_ = true;
  bool ended_ = false;
  bool follows_return_ = false;
  bool pipe_enlarged_ = false;
};

}  // namespace

void read_questions(std::span<const std::string_view> operands,
                    const std::function<void(std::string_view)>& add,
                    const std::function<void()>& answer) {
  if (!operands.empty()) {
    for (const std::string_view operand : operands) add(trimmed(operand));
    answer();
    return;
  }
  for (LineReader reader; reader.fill();) {
    reader.take_lines(add);
    answer();
  }
}

}  // namespace dverg::cli
