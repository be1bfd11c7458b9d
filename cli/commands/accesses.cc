#include <algorithm>
#include <string>
#include <vector>

#include "accesses_print.h"
#include "base/format.h"
#include "dverg/functions.h"
#include "input.h"
#include "invocation.h"
#include "messages.h"
#include "named_address.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Settings {
  bool all = false;
  bool summary = false;
  std::optional<std::string> field{};
  bool reads = false;
  bool writes = false;
  bool inlined = false;
  AccessPrinter::Style style{};

  bool admits(const Access& access) const {
    return reads == writes || (reads ? access.is_read : access.is_written);
  }
};

// What all the ways to ask have in common.
class Reporter {
 public:
  Reporter(Invocation& invocation, std::string_view path, Settings& settings)
      : settings_(settings),
        symbolizer_(invocation.open_module(path)),
        accesses_(invocation.keep(Accesses(symbolizer_.module()))),
        output_(invocation.output()),
        workers_(accesses_.workers(), Worker{{accesses_, symbolizer_, settings.style}}),
        texts_(accesses_.workers()) {
    settings.style.json = invocation.json();
    settings.style.palette = output_.palette();
  }

  const Module& module() const { return symbolizer_.module(); }

  // Of the whole file, or of one field.
  void list_accesses() {
    const auto visit = [&](const AccessListing& listing, unsigned number) {
      Worker& worker = workers_[number];
      for (const Access& access : listing.accesses) {
        if (!settings_.admits(access)) continue;
        worker.totals.add(access);
        if (settings_.summary) continue;
        std::optional<Locations> place;
        if (settings_.field) place = symbolizer_.symbolize(access.address, only_lines);
        worker.printer.add_access(texts_[number], access, listing.function,
                                  place ? &(*place)[0] : nullptr);
      }
    };
    const AccessVisitor visitor{visit, settings_.summary ? nullptr : writer()};
    settings_.field ? accesses_.visit_field(*settings_.field, visitor)
                    : accesses_.visit_all(visitor);

    AccessTotals totals;
    for (const Worker& worker : workers_) totals += worker.totals;
    if (settings_.field && totals.count() == 0)
      report(format("no such access is known to touch '{}'", *settings_.field));
    if (!settings_.summary && (settings_.field || settings_.style.json)) return;
    Text text;
    workers_.front().printer.add_totals(text.add(settings_.summary ? "" : "\n"), totals);
    output_.write(text);
  }

  void disassemble(std::string_view function) {
    const auto visit = [&](const AccessListing& listing, unsigned number) {
      workers_[number].printer.add_disassembly(texts_[number], listing);
      workers_[number].has_listed = true;
    };
    for (Worker& worker : workers_) worker.has_listed = false;
    accesses_.visit_function(function, settings_.inlined, {visit, writer()});
    if (std::ranges::none_of(workers_, &Worker::has_listed))
      report(format("no instruction is known to belong to '{}'", function));
  }

  void answer(std::span<const std::uint64_t> addresses) {
    if (addresses.empty()) return;
    const std::vector<AddressAccesses> answers = accesses_.at(addresses);
    const Locations locations = symbolizer_.symbolize(addresses, only_lines);
    output_.write_items(addresses.size(), [&](Text& text, std::size_t i) {
      workers_.front().printer.add_answer(text, addresses[i], answers[i], locations[i]);
    });
  }

 private:
  struct alignas(64) Worker {
    AccessPrinter printer;
    AccessTotals totals{};
    bool has_listed = false;
  };
  static constexpr SymbolizeOptions only_lines{.names = NameStyle::bare, .inlines = false};

  std::function<void(unsigned)> writer() {
    return [this](unsigned number) {
      output_.write(texts_[number]);
      texts_[number].clear();
    };
  }

  const Settings& settings_;
  Symbolizer symbolizer_;
  const Accesses& accesses_;
  Output& output_;
  std::vector<Worker> workers_;
  std::vector<Text> texts_;
};

// Tells addresses from functions, and answers them in the order asked.
class Questions {
 public:
  explicit Questions(Reporter& reporter) : reporter_(reporter), finder_(reporter.module()) {}

  void add_line(std::string_view line) {
    const auto separates = [](char c) { return is_space(c) || c == ','; };
    std::string_view rest = line;
    if (!parse_hex(take_word(rest, separates))) {
      if (!line.empty()) add(line);  // the spaces and commas belong to the name
      return;
    }
    while (!line.empty()) add(take_word(line, separates));
  }

  void flush() {
    reporter_.answer(addresses_);
    addresses_.clear();
  }

  ExitCode exit_code() const { return exit_code_; }

 private:
  void add(std::string_view word) {
    const NamedAddress named = NamedAddress::parse(word);
    if (const auto number = parse_hex(word); number && !is_function(word)) {
      addresses_.push_back(*number);
    } else if (word.starts_with("0x") || word.starts_with("0X")) {
      fail(ExitCode::failure, format("'{}' is not a hexadecimal number of at most 64 bits", word));
    } else if (named.name.size() != word.size()) {
      add_offset(named);
    } else {
      flush();
      disassemble(word);
    }
  }

  // Short words of hexadecimal letters, such as "add", may be names.
  bool is_function(std::string_view word) const {
    constexpr std::size_t longest = 7;
    const auto is_letter = [](char c) { return c > '9'; };
    return word.size() <= longest && is_letter(word.front()) &&
           (std::ranges::all_of(word, is_letter) || word.size() <= 3) &&
           !Functions(reporter_.module()).find(word).empty();
  }

  void add_offset(const NamedAddress& named) {
    const std::vector<std::uint64_t> found = finder_.find(named);
    addresses_.insert(addresses_.end(), found.begin(), found.end());
    if (!found.empty()) return;
    fail(ExitCode::not_found,
         format("{}: no symbol named '{}'{}", reporter_.module().path(), named.name,
                suggestion(reporter_.module().symbols_near(named.name))));
  }

  void disassemble(std::string_view function) {
    try {
      reporter_.disassemble(function);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) throw;
      fail(ExitCode::not_found, error.what());
    }
  }

  // Each suggestion is a search, and a wrong input file has thousands of bad lines.
  void fail(ExitCode code, std::string_view message) {
    constexpr unsigned most = 20;
    report(message);
    exit_code_ = std::max(exit_code_, code);
    if (code != ExitCode::not_found || ++unknown_names_ < most) return;
    flush();
    throw Error(ErrorCode::not_found, format("stopped after {} unknown names", most));
  }

  Reporter& reporter_;
  AddressFinder finder_;
  std::vector<std::uint64_t> addresses_;
  ExitCode exit_code_ = ExitCode::success;
  unsigned unknown_names_ = 0;
};

Options options_for(Settings& settings) {
  return {
      {"all", 0, "", "list every access of the file, then the totals", set(settings.all, true)},
      {"summary", 0, "", "print only the totals of the file", set(settings.summary, true)},
      {"field", 0, "TYPE.PATH", "list every access that touches this field",
       [&](std::string_view value) { settings.field = trimmed(value); }},
      {"reads", 0, "", "with those three: only accesses that read", set(settings.reads, true)},
      {"writes", 0, "", "with those three: only accesses that write", set(settings.writes, true)},
      {"inlined", 0, "", "show a FUNCTION also where it is inlined", set(settings.inlined, true)},
      source_dir_option(settings.style.source_folders),
  };
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands = invocation.parse(
      {options_for(settings), invocation.output_options(), invocation.debug_file_options()});
  const bool is_whole = settings.all || settings.summary || settings.field;
  if (operands.empty()) invocation.reject("accesses needs a FILE");
  if (is_whole && (operands.size() > 1 || settings.inlined))
    invocation.reject("--all, --summary and --field take no FUNCTION, ADDRESS or --inlined");
  if (!is_whole && (settings.reads || settings.writes))
    invocation.reject("--reads and --writes need --all, --summary or --field");
  if (settings.field && settings.summary) invocation.reject("--field has no --summary");
  if (settings.field == "") invocation.reject("--field needs a TYPE.PATH");

  Reporter reporter(invocation, operands[0], settings);
  if (is_whole) {
    reporter.list_accesses();
    return ExitCode::success;
  }
  Questions questions(reporter);
  read_questions(
      std::span(operands).subspan(1), [&](std::string_view line) { questions.add_line(line); },
      [&] {
        questions.flush();
        report_warnings(reporter.module());
      });
  return questions.exit_code();
}

}  // namespace

constexpr Command accesses_command{
    .name = "accesses",
    .summary = "Show the type and field that each memory access touches",
    .examples = R"(  dverg accesses ./app Order::total
  dverg accesses --json ./app 0x1158 main+0x10
  dverg accesses vmlinux --field 'struct file.f_pos' --writes
  dverg accesses vmlinux --summary
)",
    .operands = "FILE [FUNCTION[@SOURCE]|ADDRESS...]",
    .details =
        R"(A FUNCTION is a name or glob, and is disassembled. An ADDRESS is hexadecimal, or SYMBOL+OFFSET
or SECTION+OFFSET. Without any, they are read from stdin. The code must be x86-64.
)",
    .run = run,
};

}  // namespace dverg::cli
