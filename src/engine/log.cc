#include "dverg/log.h"

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "dverg/symbolizer.h"
#include "symbolize/limits.h"
#include "symbolize/log_addresses.h"
#include "symbolize/log_files.h"
#include "symbolize/log_syntax.h"

namespace dverg {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string_view without_end(std::string_view line) {
  while (!line.empty() && static_cast<unsigned char>(line.back()) <= ' ') line.remove_suffix(1);
  return line;
}

// `storage` holds the result if it differs.
std::string_view without_colours(std::string_view line, std::string& storage) {
  constexpr std::string_view escape = "\x1b[";
  std::size_t at = line.find(escape);
  if (at == std::string_view::npos) return line;
  storage.clear();
  for (; at != std::string_view::npos; at = line.find(escape)) {
    storage += line.substr(0, at);
    const std::size_t letter = line.find_first_not_of("0123456789;", at + escape.size());
    line.remove_prefix(std::min(letter, line.size() - 1) + 1);
  }
  return storage += line;
}

bool is_same_source(const Location& one, const Location& other) {
  return std::ranges::equal(one.frames, other.frames, [](const Frame& a, const Frame& b) {
    return a.function == b.function && a.file == b.file && a.line == b.line;
  });
}

}  // namespace

struct LogAnnotator::State {
  explicit State(const LogOptions& options)
      : files(options), how{.names = options.names, .inlines = options.inlines} {}

  void read_line(std::string_view line, std::size_t end, std::vector<LogFrame>& frames);
  std::optional<LogFrame> find_frame(std::string_view text);
  void describe(const symbolize::LogFile& file, const symbolize::FrameAddress& found,
                LogFrame& frame) const;
  void keep_unfinished(std::string_view bytes) {
    unfinished += bytes.substr(0, limits::log_line + 1 - unfinished.size());
  }

  symbolize::LogFiles files;
  symbolize::LogAddresses addresses;
  SymbolizeOptions how;
  std::string unfinished;  // the start of a line, up to one byte past the limit
  std::string uncoloured;
  std::string kernel_build_id;
  std::uint64_t lines = 0;
};

void LogAnnotator::State::read_line(std::string_view line, std::size_t end,
                                    std::vector<LogFrame>& frames) {
  std::string_view text = without_end(line);
  if (++lines == 1 && (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))) {
    files.warnings().add(
        {ErrorCode::unsupported, "the log is UTF-16; convert it with 'iconv -f utf-16'"});
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::string_view id = symbolize::trailing_build_id(text);
  if (id != kernel_build_id && symbolize::is_kernel_heading(text)) kernel_build_id = id;

  if (line.size() <= limits::log_line && symbolize::may_hold_frame(text)) {
    if (std::optional frame = find_frame(without_colours(text, uncoloured))) {
      frame->line_number = lines;
      frame->line = line;
      frame->end = end;
      frames.push_back(std::move(*frame));
      return;
    }
  }
  addresses.interrupt();
}

std::optional<LogFrame> LogAnnotator::State::find_frame(std::string_view text) {
  std::optional logged = symbolize::parse_frame(text);
  if (!logged) return std::nullopt;
  if (logged->reporter == symbolize::Reporter::kernel && logged->file.empty()) {
    logged->build_id = kernel_build_id;
  }
  symbolize::LogFile* file = files.find(*logged);
  if (file == nullptr) return std::nullopt;

  LogFrame frame{.problem = file->problem};
  symbolize::FrameAddress found{.problem = "the file is damaged"};
  files.warnings().guard([&] { found = addresses.find(*logged, file->module.get()); });
  if (!file->module) return frame;

  frame.module = file->module->binary().path();
  file->is_suspect |= found.is_mismatch;
  if (!logged->build_id.empty()) {
    frame.evidence = LogEvidence::build_id;
  } else if (found.has_logged_size && !file->is_suspect) {
    frame.evidence = LogEvidence::function_size;
  }
  describe(*file, found, frame);
  return frame;
}

void LogAnnotator::State::describe(const symbolize::LogFile& file,
                                   const symbolize::FrameAddress& found, LogFrame& frame) const {
  frame.problem = found.problem;
  if (found.candidates.empty()) return;
  const auto locations = std::make_shared<const Locations>(
      Symbolizer(Module(file.module)).symbolize(found.candidates, how));
  const Location& first = (*locations)[0];
  if (!std::ranges::all_of(*locations, [&](auto& each) { return is_same_source(each, first); })) {
    frame.problem = format("{} functions have this name and size", locations->size());
    return;
  }
  frame.address = found.candidates.front();
  frame.location = first;
  frame.storage = locations;
  if (!first.frames.empty()) return;
  frame.problem = format("{} has no debug info{}", frame.module,
                         file.module->debug() != nullptr ? " for this address" : "");
}

LogAnnotator::LogAnnotator(const LogOptions& options) : state_(std::make_unique<State>(options)) {}
LogAnnotator::LogAnnotator(LogAnnotator&&) noexcept = default;
LogAnnotator& LogAnnotator::operator=(LogAnnotator&&) noexcept = default;
LogAnnotator::~LogAnnotator() = default;

std::vector<LogFrame> LogAnnotator::read(std::string_view bytes) {
  std::vector<LogFrame> frames;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = bytes.find('\n', start) + 1) != 0; start = end) {
    const std::string_view line = bytes.substr(start, end - start);
    if (state_->unfinished.empty()) {
      state_->read_line(line, end, frames);
    } else {
      state_->keep_unfinished(line);
      state_->read_line(std::exchange(state_->unfinished, {}), end, frames);
    }
  }
  state_->keep_unfinished(bytes.substr(start));
  return frames;
}

std::vector<LogFrame> LogAnnotator::finish() {
  std::vector<LogFrame> frames;
  state_->read_line(std::exchange(state_->unfinished, {}), 0, frames);
  state_->files.warn_of_unused_binaries();
  return frames;
}

std::vector<Error> LogAnnotator::take_warnings() { return state_->files.take_warnings(); }

}  // namespace dverg
