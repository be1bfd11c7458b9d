#include "probe/spec.h"

#include <algorithm>
#include <charconv>

#include "base/format.h"
#include "base/spelling.h"
#include "module/name_query.h"

namespace dverg::probe {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

// Functions have dots too: f.isra.0, main.run.
bool is_file_name(std::string_view name) {
  constexpr std::string_view suffixes[] = {".c",   ".h",   ".cc",  ".hh",  ".cpp", ".hpp", ".cxx",
                                           ".hxx", ".c++", ".C",   ".H",   ".tcc", ".ipp", ".inl",
                                           ".inc", ".def", ".S",   ".s",   ".rs",  ".go",  ".m",
                                           ".mm",  ".f",   ".f90", ".zig", ".d",   ".y",   ".l"};
  return (name.find('/') != npos && name.find("operator") == npos) ||
         std::ranges::any_of(suffixes, [&](auto suffix) { return name.ends_with(suffix); });
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), spec_{.text = std::string(text)} {
    skip_blanks();
  }

  Spec spec() && {
    read_event();
    if (!read_marker()) {
      read_place();
      read_suffix();
    }
    if (!at_blank()) {
      spec_.fail(at_, 1,
                 "a point ends after one of ':LINE', '+OFFSET', '%return' and ';PATTERN', and "
                 "'@FILE' comes before that");
    }
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) read_argument();
    return std::move(spec_);
  }

  LineSpec line_spec() && {
    LineSpec result;
    read_place(true);
    if (accept(":")) {
      const auto first = read_number<std::uint32_t>("a line number");
      const std::size_t start = at_;
      spec_.point.line = first;
      if (accept("-"))
        result.last = read_number<std::uint32_t>("the last line");
      else if (accept("+"))
        result.last = first + read_number<std::uint32_t>("a count of lines") - 1;
      if (result.last < first) spec_.fail(start, at_ - start, "the range holds no line");
    }
    skip_blanks();
    if (at_ < text_.size()) spec_.fail(at_, 1, "expected ':FIRST-LAST' or nothing more");
    result.spec = std::move(spec_);
    return result;
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  bool at_blank() const { return at_ == text_.size() || blanks.find(text_[at_]) != npos; }
  void skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }
  bool accept(std::string_view token) {
    const bool is_next = rest().starts_with(token);
    if (is_next) at_ += token.size();
    return is_next;
  }

  template <typename Number>
  Number read_number(std::string_view what) {
    const std::size_t start = at_;
    const int base = accept("0x") ? 16 : 10;
    Number number = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), number, base);
    at_ = static_cast<std::size_t>(end - text_.data());
    if (error == std::errc::result_out_of_range)
      spec_.fail(start, at_ - start, "the number is too large");
    if (error != std::errc()) spec_.fail(start, 1, format("expected {}", what));
    return number;
  }

  void read_event() {
    const std::size_t equals = text_.find_first_of("=;@(<\"'\\ \t", at_);
    if (equals == npos || text_[equals] != '=') return;
    const std::string_view names = text_.substr(at_, equals - at_);
    const std::size_t keyword = names.rfind("operator");
    if (keyword != npos && module::operator_size(text_, at_ + keyword) != 0) return;
    const auto take = [&](std::size_t end, std::string_view what) {
      const Word name{std::string(text_.substr(at_, end - at_)), at_};
      if (!is_identifier(name.text))
        spec_.fail(name, format("{} name has letters, digits and '_', and no digit first", what));
      at_ = end + 1;
      return name.text;
    };
    if (names.find(':') != npos) spec_.group = take(at_ + names.find(':'), "a group's");
    spec_.event = take(equals, "an event's");
  }

  bool read_marker() {
    const std::size_t colon = text_.find_first_of(": \t", at_);
    const bool has_provider = colon != npos && text_[colon] == ':';
    // Otherwise it is a line of a function, or a scope, whose name starts with sdt_.
    const bool is_bare = rest().starts_with("sdt_") && has_provider && colon + 1 < text_.size() &&
                         !is_digit(text_[colon + 1]) && text_[colon + 1] != ':';
    if (!is_bare && !accept("%")) return false;
    if (has_provider) {
      accept("sdt_");
      spec_.point.provider = {std::string(text_.substr(at_, colon - at_)), at_};
      at_ = colon + 1;
    }
    spec_.point.marker = read_text("");
    if (spec_.point.marker.text.empty()) spec_.fail(at_, 1, "expected the name of a marker");
    return true;
  }

  // Takes one character, an escaped one, or a quoted run.
  void take_piece(std::string& text) {
    const char first = text_[at_];
    if (first == '"' || first == '\'') {
      const std::size_t close = text_.find(first, at_ + 1);
      if (close == npos) spec_.fail(at_, 1, "this quote is not closed");
      text += text_.substr(at_ + 1, close - at_ - 1);
      at_ = close + 1;
      return;
    }
    if (first == '\\' && at_ + 1 < text_.size()) ++at_;
    text += text_[at_++];
  }

  bool at_offset() const { return rest().size() > 1 && text_[at_] == '+' && is_digit(rest()[1]); }

  // Up to a blank or one of `stops`. A path may hold '+', as in c++/12/vector.
  Word read_text(std::string_view stops) {
    Word word{.position = at_};
    while (!at_blank() && (stops.find(text_[at_]) == npos || (text_[at_] == '+' && !at_offset())))
      take_piece(word.text);
    return word;
  }

  // Within brackets, and in the name of an operator, nothing ends it.
  Word read_name() {
    Word word{.position = at_};
    std::vector<std::size_t> open;
    while (at_ < text_.size()) {
      std::size_t size = module::operator_size(text_, at_);
      if (rest().starts_with("::")) size = 2;
      if (word.text.ends_with(')') && rest().starts_with(" const") &&
          (rest().size() == 6 || !is_word(rest()[6]))) {
        size = 6;
      }
      if (size != 0) {
        word.text += rest().substr(0, size);
        at_ += size;
        continue;
      }
      const char next = text_[at_];
      if (open.empty() &&
          (at_blank() || at_offset() || std::string_view(":;@%").find(next) != npos))
        break;
      if (next == '(' || next == '<') open.push_back(at_);
      if ((next == ')' || next == '>') && !open.empty()) open.pop_back();
      take_piece(word.text);
    }
    if (!open.empty()) spec_.fail(open.back(), 1, "this bracket is not closed");
    return word;
  }

  void read_place(bool may_be_whole_file = false) {
    Point& point = spec_.point;
    point.function = read_name();
    const bool has_line = may_be_whole_file || rest().starts_with(':') || rest().starts_with(';');
    if (accept("@")) {
      point.file = read_text(":;%+");
      if (point.file.text.empty()) spec_.fail(at_, 1, "expected a source file after '@'");
    } else if (is_file_name(point.function.text) && has_line) {
      std::swap(point.file, point.function);
    }
    if (!point.function.text.empty()) return;
    if (point.file.text.empty()) spec_.fail(at_, 1, "expected a function, FILE:LINE or %MARKER");
    if (!may_be_whole_file && !rest().starts_with(':') && !rest().starts_with(';'))
      spec_.fail(point.file, "a file needs ':LINE' or ';PATTERN'");
  }

  void read_suffix() {
    Point& point = spec_.point;
    const std::size_t start = at_;
    if (accept(":")) {
      point.line = read_number<std::uint32_t>("a line number");
    } else if (accept("+")) {
      point.offset = read_number<std::uint64_t>("an offset in bytes");
    } else if (accept(";")) {
      point.pattern = read_text("");
      if (point.pattern.text.empty()) spec_.fail(at_, 1, "expected a pattern after ';'");
    } else if (accept("%")) {
      point.is_return = accept("return");
      if (!point.is_return) spec_.fail(start, 1, "expected '%return'");
    }
  }

  // Blanks within brackets or quotes do not end it.
  void read_argument() {
    const std::size_t start = at_;
    bool is_quoted = false;
    for (int depth = 0; at_ < text_.size() && (is_quoted || depth > 0 || !at_blank()); ++at_) {
      const char next = text_[at_];
      if (next == '"') is_quoted = !is_quoted;
      if (!is_quoted && (next == '(' || next == '[')) ++depth;
      if (!is_quoted && (next == ')' || next == ']')) --depth;
    }
    spec_.arguments.push_back({std::string(text_.substr(start, at_ - start)), start});
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Spec spec_;
};

}  // namespace

void Spec::fail(std::size_t position, std::size_t size, std::string_view cause,
                ErrorCode code) const {
  std::string shown = text;
  std::ranges::replace_if(shown, [](char one) { return blanks.find(one) != npos; }, ' ');
  // A character of UTF-8 takes one column, whatever its bytes.
  const auto columns = [&](std::size_t from, std::size_t count) {
    const std::string_view part = std::string_view(text).substr(std::min(from, text.size()), count);
    return static_cast<std::size_t>(
        std::ranges::count_if(part, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
  };
  throw Error(code,
              format("{}\n  {}\n  {}^{}", cause, shown, std::string(columns(0, position), ' '),
                     std::string(std::max<std::size_t>(columns(position, size), 1) - 1, '~')));
}

Spec parse_spec(std::string_view text) { return Parser(text).spec(); }

LineSpec parse_line_spec(std::string_view text) { return Parser(text).line_spec(); }

}  // namespace dverg::probe
