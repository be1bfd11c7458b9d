#include "base/format.h"
#include "dverg/version.h"
#include "manual/writers.h"
#include "overview.h"

namespace dverg::cli {
namespace {

constexpr std::string_view overview_reference = R"(.SH EXIT STATUS
.TP
0
Success. An unknown address in a batch is a result.
.TP
1
The function, type or variable asked for does not exist, or the compared files differ.
.TP
2
Bad usage or unusable input.
.PP
A command that starts a program may exit with that program's status; its page says so.
.SH ENVIRONMENT
.TP
.B DEBUGINFOD_URLS
The servers that \fB\-\-debuginfod\fR asks. Without that option dverg uses no network.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B PERF_BUILDID_DIR
perf's cache of binaries, in place of \fI\(ti/.debug\fR.
.TP
.B XDG_CACHE_HOME
The folder for caches, in place of \fI\(ti/.cache\fR.
.SH FILES
Under the prefix that dverg is installed in:
.TP
.I libexec/dverg/
Links under whose names dverg stands in for other tools.
.TP
.I share/doc/dverg/
The full documentation, and examples for the library.
)";

// One line as plain text. Left alone, roff makes typographic marks of what a shell must get as is.
std::string escaped(std::string_view line) {
  std::string text = line.starts_with('.') ? "\\&" : "";
  for (const char character : line) {
    switch (character) {
      case '\\':
        text += "\\e";
        break;
      case '-':
        text += "\\-";
        break;
      case '\'':
        text += "\\(aq";
        break;
      case '`':
        text += "\\(ga";
        break;
      case '^':
        text += "\\(ha";
        break;
      case '~':
        text += "\\(ti";
        break;
      default:
        text += character;
    }
  }
  return text;
}

// Neither hyphenated nor justified, as the text is full of names.
std::string heading(std::string_view name, std::string_view summary) {
  return format(".TH {0} 1 \"\" \"dverg {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n", escaped(name),
                version(), escaped(summary));
}

// Two spaces part an example from its remark.
std::string examples_section(std::string_view examples) {
  std::string text = ".SH EXAMPLES\n";
  for (std::string_view line : pieces(examples, "\n")) {
    line.remove_prefix(line.find_first_not_of(' '));
    const std::size_t gap = line.find("  ");
    text += format(".PP\n\\fB{}\\fR\n", escaped(line.substr(0, gap)));
    if (gap != std::string_view::npos) {
      text += format("# {}\n", escaped(line.substr(line.find_first_not_of(" #", gap))));
    }
  }
  return text;
}

std::string option_paragraph(const OptionEntry& option) {
  std::string text = ".TP\n";
  if (option.letter != 0) text += format(R"(\fB\-{}\fR, )", option.letter);
  text += format(R"(\fB\-\-{}\fR)", escaped(option.name));
  if (!option.value.empty()) {
    const std::string value = format("\\fI{}\\fR", escaped(option.value));
    text += option.value_is_optional ? format("[={}]", value) : ' ' + value;
  }
  return format("{}\n{}\n", text, escaped(option.help));
}

}  // namespace

std::string overview_page() {
  std::string text = heading("dverg", overview_summary);
  text += R"(.SH SYNOPSIS
\fBdverg\fR \fICOMMAND\fR [\fIOPTION\fR...] ...
.br
\fBdverg \-\-help\fR | \fB\-\-version\fR
.SH DESCRIPTION
dverg answers what profilers and tracers ask of ELF files and their DWARF, CTF or BTF.
Data goes to stdout and messages to stderr.
.SH COMMANDS
)";
  for (const Command* command : commands) {
    text +=
        format(".TP\n.BR dverg\\-{} (1)\n{}.\n", escaped(command->name), escaped(command->summary));
  }
  return text + examples_section(overview_examples) + std::string(overview_reference);
}

std::string command_page(const CommandTable& table) {
  const Command& command = *table.command;
  std::string text = heading(format("dverg-{}", command.name), command.summary);
  text += format(".SH SYNOPSIS\n\\fBdverg {}\\fR [OPTION...] {}\n", escaped(command.name),
                 escaped(command.operands));
  text += format(".SH DESCRIPTION\n{}.\n", escaped(command.summary));
  if (!command.details.empty()) text += ".PP\n";
  for (const std::string_view line : pieces(command.details, "\n")) text += escaped(line) + '\n';
  text += ".SH OPTIONS\n";
  for (const OptionEntry& option : table.options) text += option_paragraph(option);
  return text + examples_section(command.examples) + ".SH SEE ALSO\n.BR dverg (1)\n";
}

}  // namespace dverg::cli
