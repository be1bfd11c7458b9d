#include <algorithm>
#include <set>
#include <string>

#include "address_batch.h"
#include "base/format.h"
#include "base/json.h"
#include "dverg/variables.h"
#include "frame_text.h"
#include "input.h"
#include "invocation.h"
#include "messages.h"
#include "named_address.h"
#include "symbolize_log.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Settings {
  SymbolizeOptions symbolize{.aliases = true};
  bool file_offsets = false;
  bool log = false;
  LogOptions log_options;
};

// Turns the user's text into a batch of addresses.
class Questions {
 public:
  Questions(const Module& module, bool file_offsets)
      : module_(module), finder_(module), file_offsets_(file_offsets) {}

  void add_line(std::string_view line) {
    if (const auto number = parse_hex(line)) {
      add_number(*number);
    } else if (line.find_first_of("(<") != std::string_view::npos ||
               line.find(" + ") != std::string_view::npos) {
      add_name(line);  // the spaces and commas belong to the name
    } else {
      while (!line.empty()) {
        add_word(take_word(line, [](char c) { return is_space(c) || c == ','; }));
      }
    }
  }

  AddressBatch& batch() { return batch_; }
  ExitCode exit_code() const {
    if (any_malformed_) return ExitCode::failure;
    return missing_.empty() ? ExitCode::success : ExitCode::not_found;
  }

  void report_missing_names() {
    // Each suggestion searches all symbols, and a wrong input file has thousands of bad lines.
    constexpr std::size_t most_with_suggestions = 10;
    for (const std::string_view name : unreported_) {
      const std::string near =
          ++reported_ <= most_with_suggestions ? suggestion(module_.symbols_near(name)) : "";
      report(format("{}: no symbol named '{}'{}", module_.path(), name, near));
    }
    unreported_.clear();
  }

 private:
  void add_word(std::string_view word) {
    if (const auto number = parse_hex(word)) {
      add_number(*number);
    } else if (!word.empty()) {
      add_name(word);
    }
  }

  void add_number(std::uint64_t number) {
    batch_.add(number, file_offsets_ ? module_.address_of_file_offset(number) : number);
  }

  void add_name(std::string_view text) {
    if (file_offsets_ || text.starts_with("0x") || text.starts_with("0X")) {
      report(format("'{}' is not a hexadecimal number of at most 64 bits", text));
      any_malformed_ = true;
      return;
    }
    const NamedAddress wanted = NamedAddress::parse(text);
    const std::vector<std::uint64_t> addresses = finder_.find(wanted);
    for (const std::uint64_t address : addresses) batch_.add(address, address);
    if (addresses.empty() && missing_.emplace(wanted.name).second) {
      unreported_.push_back(wanted.name);
    }
  }

  Module module_;
  AddressFinder finder_;
  bool file_offsets_;
  AddressBatch batch_;
  std::set<std::string> missing_;
  std::vector<std::string_view> unreported_;
  std::size_t reported_ = 0;
  bool any_malformed_ = false;
};

// Code has frames, so it costs nothing here.
std::optional<DataMatch> find_data(const Variables& variables, const Location& location,
                                   std::optional<std::uint64_t> address) {
  return location.frames.empty() && address ? variables.at_data_address(*address) : std::nullopt;
}

void add_json(Text& text, const AddressBatch& batch, std::size_t index, bool file_offsets,
              const Variables& variables) {
  const Location& location = batch.location(index);
  const std::optional<std::uint64_t> address = batch.address(index);
  JsonWriter json(text);
  json.begin_object().key("address");
  address ? json.hex(*address) : json.null();
  if (file_offsets) json.key("file_offset").hex(batch.asked(index));

  add_frames(json, location);

  if (!location.symbol.name.empty()) {
    json.key("symbol").string(location.symbol.name);
    json.key("offset").number(*address - location.symbol.address);
  }
  if (const std::optional data = find_data(variables, location, address)) {
    json.key("variable").string(data->variable + data->field);
    json.key("type").string(data->type);
  }
  if (!location.aliases.empty()) {
    json.key("aliases").begin_array();
    for (const std::string_view alias : location.aliases) json.string(alias);
    json.end_array();
  }
  json.end_object().end_line();
}

void add_aliases(Text& text, std::span<const std::string_view> aliases) {
  const std::size_t shown = std::min<std::size_t>(aliases.size(), 3);
  for (std::size_t index = 0; index < shown; ++index) {
    text.add(index == 0 ? " (also " : ", ").name(aliases[index]);
  }
  if (aliases.size() > shown) text.add(" and ").decimal(aliases.size() - shown).add(" more");
  text.add(')');
}

// One line for each frame. Each starts with the address, so that it still makes sense after grep.
void add_lines(Text& text, const AddressBatch& batch, std::size_t index, const Palette& palette,
               const Variables& variables) {
  const Location& location = batch.location(index);
  const std::optional data = find_data(variables, location, batch.address(index));
  for (const Frame& frame : frames_or_blank(location)) {
    text.add(palette.faint).hex(batch.asked(index)).add(palette.plain).add(' ').add(palette.name);
    if (data && (!data->field.empty() || location.symbol.name.empty())) {
      text.name(data->variable).name(data->field);
      if (data->field_offset != 0) text.add('+').hex(data->field_offset);
    } else if (!frame.inlined && !location.symbol.name.empty()) {
      text.name(location.symbol.name).add('+').hex(*batch.address(index) - location.symbol.address);
    } else {
      text.name(or_unknown(frame.function));
    }
    text.add(palette.plain);
    if (!frame.file.empty()) add_source(text, frame, palette);
    if (frame.inlined) {
      text.add(" (inlined)");
    } else if (!location.aliases.empty()) {
      add_aliases(text, location.aliases);
    }
    text.add('\n');
  }
}

Options options_for(Settings& settings) {
  return {
      {"file-offsets", 0, "", "the numbers are offsets into FILE",
       set(settings.file_offsets, true)},
      {"return-addresses", 0, "", "the addresses follow calls; describe the calls",
       set(settings.symbolize.return_addresses, true)},
      {"no-demangle", 0, "", "print linkage names",
       set(settings.symbolize.names, NameStyle::linkage)},
      {"no-inlines", 0, "", "print only the function that holds the code",
       set(settings.symbolize.inlines, false)},
      {"log", 0, "", "copy a crash log, and add the source lines of its frames",
       set(settings.log, true)},
  };
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands =
      invocation.parse({options_for(settings), log_file_options(settings.log_options),
                        invocation.output_options(), invocation.debug_file_options()});
  LogOptions& log = settings.log_options;
  if (settings.log) {
    if (settings.file_offsets || settings.symbolize.return_addresses) {
      invocation.reject("--log takes neither --file-offsets nor --return-addresses");
    }
    log.names = settings.symbolize.names;
    log.inlines = settings.symbolize.inlines;
    return annotate_log(invocation, operands, log);
  }
  if (!log.binaries.empty() || !log.vmlinux.empty() || !log.kernel_modules.empty()) {
    invocation.reject("--exe, --vmlinux and --modules need --log");
  }
  if (operands.empty()) invocation.reject("symbolize needs a FILE");

  const Symbolizer symbolizer(invocation.open_module(operands[0]));
  const Variables variables(symbolizer.module());
  Output& output = invocation.output();
  const Palette palette = output.palette();
  Questions questions(symbolizer.module(), settings.file_offsets);
  AddressBatch& batch = questions.batch();

  const Output::Format add_answer = [&](Text& text, std::size_t index) {
    if (invocation.json()) {
      add_json(text, batch, index, settings.file_offsets, variables);
    } else {
      add_lines(text, batch, index, palette, variables);
    }
  };
  read_questions(
      std::span(operands).subspan(1), [&](std::string_view line) { questions.add_line(line); },
      [&] {
        batch.symbolize(symbolizer, settings.symbolize);
        output.write_items(batch.size(), add_answer);
        batch.clear();
        report_warnings(symbolizer.module());
        questions.report_missing_names();
      });
  return questions.exit_code();
}

}  // namespace

constexpr Command symbolize_command{
    .name = "symbolize",
    .summary = "Find the function, source line and inline chain of addresses",
    .examples = R"(  dverg symbolize ./app 0x1158 main+0x10
  dverg symbolize --json ./app < addresses.txt
  dverg symbolize --return-addresses vmlinux do_exit+0x2f1/0xb00
  dverg symbolize driver.ko .init.text+0x40
  dverg symbolize --log crash.txt
  dmesg | dverg symbolize --log --vmlinux vmlinux --modules lib/modules
)",
    .operands = "FILE [ADDRESS...] | --log [LOG]",
    .details =
        R"(An ADDRESS is hexadecimal, as nm prints it, or SYMBOL, SYMBOL+OFFSET or SECTION+OFFSET.
Without any, they are read from stdin. Frames are printed innermost first.
A LOG may hold glibc's backtraces, sanitizer reports and kernel oopses. The default is stdin.
)",
    .run = run,
};

}  // namespace dverg::cli
