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

// What the lines that came at once ask of one module. A batch is answered on all cores.
struct Questions {
  struct Asker {
    std::size_t frame;
    std::size_t address_count;
  };
  std::shared_ptr<const module::Module> module;
  std::vector<std::uint64_t> addresses{};
  std::vector<Asker> askers{};
};

}  // namespace

struct LogAnnotator::State {
  explicit State(const LogOptions& options)
      : files(options), how{.names = options.names, .inlines = options.inlines} {}

  void read_line(std::string_view line, std::size_t end, std::vector<LogFrame>& frames);
  std::optional<LogFrame> find_frame(std::string_view text, std::size_t index);
  void describe(std::vector<LogFrame>& frames);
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
  std::vector<Questions> questions;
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
    if (std::optional frame = find_frame(without_colours(text, uncoloured), frames.size())) {
      frame->line_number = lines;
      frame->line = line;
      frame->end = end;
      frames.push_back(std::move(*frame));
      return;
    }
  }
  addresses.interrupt();
}

std::optional<LogFrame> LogAnnotator::State::find_frame(std::string_view text, std::size_t index) {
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
  frame.problem = found.problem;
  if (found.candidates.empty()) return frame;

  auto asked = std::ranges::find(questions, file->module, &Questions::module);
  if (asked == questions.end()) asked = questions.insert(asked, {file->module});
  asked->askers.push_back({index, found.candidates.size()});
  std::ranges::copy(found.candidates, std::back_inserter(asked->addresses));
  return frame;
}

void LogAnnotator::State::describe(std::vector<LogFrame>& frames) {
  for (const auto& [module, asked, askers] : questions) {
    const auto locations =
        std::make_shared<const Locations>(Symbolizer(Module(module)).symbolize(asked, how));
    for (std::size_t end = 0; const auto [index, count] : askers) {
      LogFrame& frame = frames[index];
      const std::size_t start = std::exchange(end, end + count);
      const Location& first = (*locations)[start];
      if (!std::ranges::all_of(std::span(&first, count),
                               [&](auto& each) { return is_same_source(each, first); })) {
        frame.problem = format("{} functions have this name and size", count);
        continue;
      }
      frame.address = asked[start];
      frame.location = first;
      frame.storage = locations;
      if (!first.frames.empty()) continue;
      frame.problem = format("{} has no debug info{}", frame.module,
                             module->debug() != nullptr ? " for this address" : "");
    }
  }
}

LogAnnotator::LogAnnotator(const LogOptions& options) : state_(std::make_unique<State>(options)) {}
LogAnnotator::LogAnnotator(LogAnnotator&&) noexcept = default;
LogAnnotator& LogAnnotator::operator=(LogAnnotator&&) noexcept = default;
LogAnnotator::~LogAnnotator() = default;

std::vector<LogFrame> LogAnnotator::read(std::string_view bytes) {
  state_->questions.clear();  // in case the last call threw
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
  state_->describe(frames);
  return frames;
}

std::vector<LogFrame> LogAnnotator::finish() {
  state_->questions.clear();
  std::vector<LogFrame> frames;
  state_->read_line(std::exchange(state_->unfinished, {}), 0, frames);
  state_->describe(frames);
  state_->files.warn_of_unused_binaries();
  return frames;
}

std::vector<Error> LogAnnotator::take_warnings() { return state_->files.take_warnings(); }

}  // namespace dverg
