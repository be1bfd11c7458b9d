// Stands in for GNU addr2line. Clients find the end of an answer by its exact shape, so every
// line of input gets one answer, and "??:0" appears only where nothing at all is known.

#include <algorithm>
#include <string>

#include "address_batch.h"
#include "base/format.h"
#include "frame_text.h"
#include "input.h"
#include "invocation.h"
#include "messages.h"
#include "named_address.h"
#include "words.h"

namespace dverg::cli {
namespace {

struct Settings {
  std::string file = "a.out";
  std::string section;
  NameStyle names = NameStyle::linkage;
  bool addresses = false;
  bool functions = false;
  bool inlines = false;
  bool pretty = false;
  bool base_names = false;
};

// The sections that numbers are offsets into; the first that is large enough is meant. If there
// are none, numbers are addresses.
std::vector<SectionInfo> base_sections(const Module& module, bool relocatable,
                                       std::string_view wanted) {
  if (wanted.empty() && !relocatable) return {};
  std::vector<SectionInfo> sections = module.sections();
  std::erase_if(sections, [&](const SectionInfo& section) {
    return wanted.empty() ? !section.loaded : section.name != wanted;
  });
  if (sections.empty() && !wanted.empty()) {
    throw Error(ErrorCode::not_found, format("no section named '{}'", wanted),
                {.file = module.path()});
  }
  return sections;
}

class Addr2line {
 public:
  Addr2line(const Settings& settings, const Module& module, const ModuleInfo& info, Output& output)
      : settings_(&settings),
        output_(&output),
        symbolizer_(module),
        finder_(module),
        bases_(base_sections(module, info.kind == "relocatable", settings.section)),
        address_digits_(2 * info.address_size) {}

  void add(std::string_view line) {
    if (const auto number = parse_hex(line)) {
      add_number(*number);
      return;
    }
    const NamedAddress named = NamedAddress::parse(line);
    const bool has_offset = named.name.size() != line.size();
    if (const auto number = parse_hex(take_word(line)); number && !has_offset) {
      add_number(*number);  // what follows an address is ignored
    } else if (const auto addresses = finder_.find(named); !addresses.empty()) {
      batch_.add(addresses.front(), addresses.front());
    } else {
      batch_.add(0, std::nullopt);
    }
  }

  void answer() {
    // Without -i, the function to print is still the innermost one.
    batch_.symbolize(symbolizer_,
                     {.names = settings_->functions ? settings_->names : NameStyle::bare,
                      .inlines = settings_->inlines || settings_->functions});
    output_->write_items(batch_.size(),
                         [this](Text& text, std::size_t index) { add_answer(text, index); });
    batch_.clear();
    report_warnings(symbolizer_.module());
  }

 private:
  void add_number(std::uint64_t number) {
    if (address_digits_ == 8) number &= UINT32_MAX;
    if (bases_.empty()) {
      batch_.add(number, number);
      return;
    }
    const auto base = std::ranges::find_if(bases_, [&](const SectionInfo& section) {
      return section.loaded && number < section.size;
    });
    batch_.add(number, base == bases_.end() ? std::nullopt : std::optional(base->address + number));
  }

  void add_answer(Text& text, std::size_t index) const {
    if (settings_->addresses) {
      text.hex(batch_.asked(index), address_digits_).add(settings_->pretty ? ": " : "\n");
    }
    const Location& location = batch_.location(index);
    if (!location.frames.empty()) {
      add_frames(text, location.frames);
    } else if (!location.symbol.name.empty()) {
      const SourceLine declared =
          symbolizer_.variable_declaration(*batch_.address(index)).value_or(SourceLine{});
      add_frame(text, {.function = location.symbol.name,
                       .file = declared.file,
                       .declaration_file = {},
                       .line = declared.line});
    } else {
      if (settings_->functions) text.add(settings_->pretty ? "?? " : "??\n");
      text.add("??:0\n");
    }
  }

  void add_frames(Text& text, std::span<const Frame> frames) const {
    add_frame(text, frames.front());
    if (!settings_->inlines) return;
    for (const Frame& caller : frames.subspan(1)) {
      if (settings_->pretty) text.add(" (inlined by) ");
      add_frame(text, caller);
    }
  }

  void add_frame(Text& text, const Frame& frame) const {
    if (settings_->functions) {
      text.name(or_unknown(frame.function));
      settings_->pretty ? text.add(" at ") : text.add('\n');
    }
    text.name(or_unknown(settings_->base_names ? base_name(frame.file) : frame.file)).add(':');
    if (frame.line == 0) {
      text.add('?');
    } else {
      add_discriminator(text.decimal(frame.line), frame);
    }
    text.add('\n');
  }

  const Settings* settings_;
  Output* output_;
  Symbolizer symbolizer_;
  AddressFinder finder_;
  std::vector<SectionInfo> bases_;
  std::size_t address_digits_;
  AddressBatch batch_;
};

Options options_for(Settings& settings) {
  const auto demangle = [&settings](std::string_view style) {
    settings.names = choose<NameStyle>("demangling style", style.empty() ? "auto" : style,
                                       {{"auto", NameStyle::qualified},
                                        {"gnu-v3", NameStyle::qualified},
                                        {"rust", NameStyle::qualified},
                                        {"none", NameStyle::linkage}});
  };
  return {
      {"exe", 'e', "FILE", "the binary (default: a.out)", store(settings.file)},
      {"addresses", 'a', "", "print each address before its answer", set(settings.addresses, true)},
      {"functions", 'f', "", "print function names", set(settings.functions, true)},
      {"inlines", 'i', "", "print the whole inline chain", set(settings.inlines, true)},
      {"demangle", 'C', "[=STYLE]", "demangle function names", demangle},
      {"pretty-print", 'p', "", "print one line for each frame", set(settings.pretty, true)},
      {"basenames", 's', "", "leave out directories", set(settings.base_names, true)},
      {"section", 'j', "NAME", "the numbers are offsets into this section",
       store(settings.section)},
      {"target", 'b', "FORMAT", "ignored: the format is read from the file"},
      {"recurse-limit", 'R', "", "ignored: demangling always has a limit"},
      {"no-recurse-limit", 'r', "", "ignored"},
      {"recursion-limit"},
      {"no-recursion-limit"},
  };
}

ExitCode run(Invocation& invocation) {
  Settings settings;
  const auto operands = invocation.parse({options_for(settings), invocation.debug_file_options()});
  const Module module = invocation.open_module(settings.file);
  Addr2line addr2line(settings, module, module.info(), invocation.output());
  read_questions(
      operands, [&](std::string_view line) { addr2line.add(line); }, [&] { addr2line.answer(); });
  return ExitCode::success;
}

}  // namespace

constexpr Command addr2line_command{
    .name = "addr2line",
    .summary = "Stand in for GNU addr2line",
    .examples = R"(  dverg addr2line -Cfip -e ./app 0x1158 main+0x10
  dverg addr2line -afi -e vmlinux < addresses.txt
  dverg addr2line -f -e driver.ko -j .init.text 0x40
)",
    .operands = "[ADDRESS...]",
    .details =
        R"(An ADDRESS is hexadecimal, or SYMBOL+OFFSET. Without any, they are read from stdin, one a line.
@FILE reads more arguments from FILE.
)",
    .syntax = OptionSyntax::gnu_with_files,
    .run = run,
};

}  // namespace dverg::cli
