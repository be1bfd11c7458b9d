#include "symbolize_log.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/read_file.h"
#include "frame_text.h"
#include "messages.h"

namespace dverg::cli {
namespace {

constexpr std::size_t read_size = 512 << 10;

void add_annotation(Text& text, const LogFrame& logged, const Palette& palette) {
  constexpr std::string_view lead = "      => ";
  const std::string_view line_end = logged.line.ends_with("\r\n") ? "\r\n" : "\n";
  if (!logged.line.ends_with('\n')) text.add('\n');
  if (!logged.problem.empty()) {
    text.add(lead).add("?? (").name(logged.problem).add(')').add(line_end);
  }
  for (const Frame& frame : logged.location.frames) {
    text.add(lead).add(palette.name);
    text.name(or_unknown(function_or_symbol(frame, logged.location))).add(palette.plain);
    if (!frame.file.empty()) add_source(text, frame, palette);
    if (frame.inlined) text.add(" (inlined)");
    if (logged.evidence == LogEvidence::none) {
      text.add(palette.faint).add(" (unverified)").add(palette.plain);
    }
    text.add(line_end);
  }
}

std::string_view name_of(LogEvidence evidence) {
  if (evidence == LogEvidence::none) return {};
  return evidence == LogEvidence::build_id ? "build id" : "size";
}

void add_json(Text& text, const LogFrame& logged) {
  const std::string_view line = logged.line;
  JsonWriter json(text);
  json.begin_object().key("log_line").number(logged.line_number);
  json.key("text").string(line.substr(0, line.find_last_not_of("\r\n") + 1));
  json.key("module").string_or_null(logged.module).key("address");
  logged.address ? json.hex(*logged.address) : json.null();
  json.key("verified_by").string_or_null(name_of(logged.evidence));
  add_frames(json, logged.location);
  if (!logged.problem.empty()) json.key("problem").string(logged.problem);
  json.end_object().end_line();
}

MovedBinary parse_binary(std::string_view value) {
  const std::size_t equals = value.find('=');
  const std::string whole(value);
  if (equals == std::string_view::npos || ::access(whole.c_str(), F_OK) == 0) return {whole};
  return {.path = whole.substr(equals + 1), .logged_as = whole.substr(0, equals)};
}

// As in `dverg symbolize --log LOG >> LOG`, which would never end.
bool is_also_stdout(int descriptor) {
  struct stat input{};
  struct stat output{};
  return ::fstat(descriptor, &input) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
         S_ISREG(input.st_mode) && input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

}  // namespace

void add_source(Text& text, const Frame& frame, const Palette& palette) {
  text.add(" at ").add(palette.path).name(frame.file);
  if (frame.line != 0) text.add(':').decimal(frame.line);
  if (frame.line != 0 && frame.column != 0) text.add(':').decimal(frame.column);
  text.add(palette.plain);
  add_discriminator(text, frame);
}

void add_frames(JsonWriter& json, const Location& location) {
  json.key("frames").begin_array();
  for (const Frame& frame : location.frames) {
    json.begin_object();
    json.key("function").string_or_null(frame.function);
    json.key("file").string_or_null(frame.file);
    json.key("line").number_or_null(frame.line);
    json.key("column").number_or_null(frame.column);
    json.key("discriminator").number_or_null(frame.discriminator);
    json.key("inlined").boolean(frame.inlined);
    json.end_object();
  }
  json.end_array();
}

Options log_file_options(LogOptions& options) {
  return {
      {"exe", 0, "FILE", "a binary of the log that has moved; or NAME=FILE (repeatable)",
       [&options](std::string_view value) { options.binaries.push_back(parse_binary(value)); }},
      {"vmlinux", 0, "FILE", "the kernel of the log", store(options.vmlinux)},
      {"modules", 0, "DIR", "look for the log's kernel modules under DIR (repeatable)",
       collect(options.kernel_modules)},
  };
}

ExitCode annotate_log(Invocation& invocation, std::span<const std::string_view> operands,
                      LogOptions options) {
  if (operands.size() > 1) invocation.reject("--log reads one LOG; name a binary with --exe");
  const bool is_stdin = operands.empty() || operands[0] == "-";
  const std::string path(is_stdin ? "standard input" : operands[0]);
  const Descriptor input(is_stdin ? ::dup(STDIN_FILENO)
                                  : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!input) throw io_error(path);
  if (is_also_stdout(input.get())) invocation.reject("the log is also the output");
  if (!is_stdin) invocation.protect_input(path);
  invocation.protect_input(options.vmlinux);
  for (const MovedBinary& binary : options.binaries) invocation.protect_input(binary.path);

  options.modules = invocation.module_options();
  LogAnnotator& annotator = invocation.keep(LogAnnotator(options));
  Output& output = invocation.output();
  const Palette palette = output.palette();
  Text text;
  std::string last_module;
  const auto print = [&](std::string_view bytes, const std::vector<LogFrame>& frames) {
    std::size_t copied = 0;
    for (const LogFrame& frame : frames) {
      if (frame.module != last_module) invocation.protect_input(last_module = frame.module);
      if (invocation.json()) {
        add_json(text, frame);
      } else {
        add_annotation(text.add(bytes.substr(copied, frame.end - copied)), frame, palette);
        copied = frame.end;
      }
    }
    if (!invocation.json()) text.add(bytes.substr(copied));
    output.write(text);
    text.clear();
    for (const Error& warning : annotator.take_warnings()) report(warning.what());
  };

  std::vector<std::uint8_t> buffer(read_size);
  while (const std::size_t count = read_some(input.get(), path, buffer)) {
    const std::string_view bytes = as_text(Bytes(buffer).first(count));
    print(bytes, annotator.read(bytes));
  }
  print({}, annotator.finish());
  return ExitCode::success;
}

}  // namespace dverg::cli
