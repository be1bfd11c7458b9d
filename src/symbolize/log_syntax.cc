#include "symbolize/log_syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "base/spelling.h"

namespace dverg::symbolize {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }
bool is_in_symbol(char c) { return is_word(c) || c == '.' || c == '$'; }
bool is_in_module_name(char c) { return is_word(c) || c == '-'; }
bool is_in_path(char c) { return static_cast<unsigned char>(c) > ' ' && c != '"' && c != '\''; }
bool holds(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_last(std::string_view& text, std::string_view end) {
  if (!text.ends_with(end)) return false;
  text.remove_suffix(end.size());
  return true;
}

std::string_view take_while(std::string_view& text, bool (*test)(char)) {
  std::size_t size = 0;
  while (size < text.size() && test(text[size])) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

std::string_view take_last_while(std::string_view& text, bool (*test)(char)) {
  std::size_t start = text.size();
  while (start != 0 && test(text[start - 1])) --start;
  const std::string_view taken = text.substr(start);
  text.remove_suffix(taken.size());
  return taken;
}

bool parse_hex(std::string_view digits, std::uint64_t& value) {
  const char* const start = std::to_address(digits.begin());
  return std::from_chars(start, start + digits.size(), value, 16).ec == std::errc{};
}

bool take_hex(std::string_view& text, std::uint64_t& value) {
  return parse_hex(take_while(text, is_hex_digit), value);
}

// x86, arm64, riscv, powerpc and arm label it so. A warning names the instruction that trapped.
bool names_program_counter(std::string_view before) {
  constexpr std::array labels = {"IP: ", "pc : ", "NIP [", "PC is at "};
  return std::ranges::any_of(labels, [&](const char* label) { return holds(before, label); }) ||
         (holds(before, "WARNING: ") && holds(before, " at "));
}

// `rest` follows "+0xOFFSET/0x".
std::optional<LoggedFrame> parse_kernel(std::string_view before, std::uint64_t offset,
                                        std::string_view rest) {
  LoggedFrame frame{.reporter = Reporter::kernel, .offset = offset};
  frame.symbol = take_last_while(before, is_in_symbol);
  if (frame.symbol.empty() || is_digit(frame.symbol.front()) ||
      !take_hex(rest, frame.function_size) || offset > frame.function_size) {
    return std::nullopt;
  }
  frame.is_program_counter = names_program_counter(before);
  frame.is_in_trace = !frame.is_program_counter && !before.ends_with("? ") &&
                      !before.ends_with(" : ") && !holds(before, "LR ");
  if (take(rest, " [")) {
    frame.file = take_while(rest, is_in_module_name);
    if (take(rest, " ")) frame.build_id = take_while(rest, is_hex_digit);
    if (!take(rest, "]")) frame.file = frame.build_id = {};
  }
  return frame;
}

// The parenthesis that is still open at the end of the text.
std::size_t open_parenthesis(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = text.size(); at-- != 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && depth-- == 0) return at;
  }
  return npos;
}

bool has_frame_number(std::string_view text) {
  for (std::size_t at = text.find('#'); at != npos; at = text.find('#', at + 1)) {
    std::string_view rest = text.substr(at + 1);
    if (!take_while(rest, is_digit).empty() && rest.starts_with(' ')) return true;
  }
  return false;
}

// `rest` follows "+0xOFFSET)".
std::optional<LoggedFrame> parse_sanitizer(std::string_view before, std::uint64_t offset,
                                           std::string_view rest) {
  const std::size_t open = open_parenthesis(before);
  if (open == npos || open + 1 == before.size()) return std::nullopt;
  LoggedFrame frame{.reporter = Reporter::sanitizer, .file = before.substr(open + 1)};
  frame.offset = offset;
  before = before.substr(0, open);
  if (!has_frame_number(before) && !holds(before, "Sanitizer: ")) return std::nullopt;
  // ThreadSanitizer names the file even after a source line.
  if (!take_last(before, " ") ||
      (!take_last_while(before, is_digit).empty() && before.ends_with(':'))) {
    return std::nullopt;
  }
  if (take(rest, " (BuildId: ")) {
    const std::string_view id = take_while(rest, is_hex_digit);
    if (take(rest, ")")) frame.build_id = id;
  }
  return frame;
}

// Nothing marks where glibc's path starts.
void find_path(std::string_view text, LoggedFrame& frame) {
  std::string_view before = text;
  frame.file = take_last_while(before, is_in_path);
  if (frame.file.starts_with('/') || frame.file.starts_with("./")) return;
  for (const char* label_end : {"=/", "=./", ":/", ":./", "]/", "]./"}) {
    if (const std::size_t at = frame.file.find(label_end); at != npos) {
      frame.file.remove_prefix(at + 1);
      return;
    }
  }
  while (take_last(before, " ")) {
    const std::string_view word = take_last_while(before, is_in_path);
    if (word.ends_with(':')) return;
    if (word.starts_with('/') || word.starts_with("./")) {
      frame.spaced_file = text.substr(before.size());
      return;
    }
  }
}

// Takes "(SYMBOL+OFFSET" off the end. printf's %#x gives zero no 0x.
bool take_symbol_and_offset(std::string_view& text, LoggedFrame& frame) {
  if (!parse_hex(take_last_while(text, is_hex_digit), frame.offset)) return false;
  if (!take_last(text, "0x") && frame.offset != 0) return false;
  if (!take_last(text, "+")) return false;
  frame.symbol = take_last_while(text, is_in_symbol);
  return take_last(text, "(");
}

// `before` precedes "[0xADDRESS]".
std::optional<LoggedFrame> parse_glibc(std::string_view before, std::uint64_t address) {
  LoggedFrame frame{.offset = address, .runtime_address = address};
  if (take_last(before, "() ")) {
    frame.is_doubtful = true;
  } else if (take_last(before, ") ") || take_last(before, ")")) {
    if (!take_symbol_and_offset(before, frame)) return std::nullopt;
  } else {
    frame.is_doubtful = true;
  }
  find_path(before, frame);
  if (frame.file.empty()) return std::nullopt;
  return frame;
}

// Where the next "+0x" or "[0x" has its x.
std::size_t next_number(std::string_view line, std::size_t from) {
  for (std::size_t at = line.find('x', from); at != npos; at = line.find('x', at + 1)) {
    if (line[at - 1] == '0' && (line[at - 2] == '+' || line[at - 2] == '[')) return at;
  }
  return npos;
}

}  // namespace

bool may_hold_frame(std::string_view line) { return next_number(line, 2) != npos; }

std::optional<LoggedFrame> parse_frame(std::string_view line) {
  // Each attempt may read the whole line.
  constexpr int most_attempts = 16;
  std::size_t at = next_number(line, 2);
  for (int count = 0; at != npos && count < most_attempts;
       ++count, at = next_number(line, at + 1)) {
    const std::string_view before = line.substr(0, at - 2);
    std::string_view rest = line.substr(at + 1);
    std::uint64_t number = 0;
    if (!take_hex(rest, number)) continue;
    std::optional<LoggedFrame> frame;
    if (line[at - 2] == '[') {
      if (take(rest, "]")) frame = parse_glibc(before, number);
    } else if (take(rest, "/0x")) {
      frame = parse_kernel(before, number, rest);
    } else if (take(rest, ")") && !rest.starts_with("[0x") && !rest.starts_with(" [0x")) {
      frame = parse_sanitizer(before, number, rest);
    }
    if (frame) return frame;
  }
  return std::nullopt;
}

bool is_kernel_heading(std::string_view line) {
  return holds(line, "CPU: ") && holds(line, " PID: ") && holds(line, " Comm: ");
}

std::string_view trailing_build_id(std::string_view line) {
  constexpr std::size_t digits = 40;
  if (line.size() <= digits || line[line.size() - digits - 1] != ' ') return {};
  const std::string_view id = take_last_while(line, is_hex_digit);
  return id.size() == digits ? id : std::string_view();
}

}  // namespace dverg::symbolize
