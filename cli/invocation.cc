#include "invocation.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "base/format.h"
#include "dverg/version.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

[[noreturn]] void print_help_and_leave(const Command& command, const Options& options) {
  Text text;
  text.add("Examples:\n").add(command.examples);
  text.add(format("\nUsage: dverg {} [OPTION...] {}\n\n", command.name, command.operands));
  text.add(command.summary).add(".\n").add(command.details).add("\nOptions:\n");
  describe_options(text, options);
  print_and_leave(text);
}

}  // namespace

bool same_regular_file(const std::string& first, const std::string& second) {
  struct stat one{};
  struct stat other{};
  return !first.empty() && ::stat(first.c_str(), &one) == 0 && S_ISREG(one.st_mode) &&
         ::stat(second.c_str(), &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

Options Invocation::output_options() {
  const auto set_threads = [this](std::string_view value) {
    constexpr unsigned most = 1024;
    const std::optional<std::uint64_t> threads = parse_number(value);
    if (!threads || *threads > most) {
      reject(format("--threads needs a number up to {}, not '{}'", most, value));
    }
    module_options_.threads = static_cast<unsigned>(*threads);
  };
  return {
      {"json", 0, "", "print JSON Lines", set(json_, true)},
      {"output", 'o', "FILE", "write to FILE, whole or not at all", store(output_path_)},
      {"threads", 0, "N", "use at most N threads (default: one for each core)", set_threads},
  };
}

Options Invocation::debug_file_options() {
  const auto map_prefix = [this](std::string_view value) {
    const std::size_t equals = value.find('=');
    if (equals == std::string_view::npos) {
      reject(format("--prefix-map needs OLD=NEW, not '{}'", value));
    }
    module_options_.prefix_map.emplace_back(value.substr(0, equals), value.substr(equals + 1));
  };
  const auto set_sysroot = [&](std::string_view value) {
    // Files are also found by build id, which would hide a mistyped folder.
    struct stat status{};
    module_options_.sysroot = value;
    if (::stat((module_options_.sysroot + '/').c_str(), &status) != 0) {
      reject(format("--sysroot needs a folder, not '{}'", value));
    }
  };
  return {
      {"debug-file", 0, "FILE", "take the debug info from FILE", store(module_options_.debug_file)},
      {"debug-dir", 0, "DIR", "also look for debug files in DIR (repeatable)",
       collect(module_options_.debug_dirs)},
      {"sysroot", 0, "DIR", "look for system files under DIR", set_sysroot},
      {"prefix-map", 0, "OLD=NEW", "show source paths under OLD as under NEW (repeatable)",
       map_prefix},
      {"debuginfod", 0, "", "fetch missing debug files from DEBUGINFOD_URLS",
       set(module_options_.debuginfod, true)},
      {"no-index", 0, "", "ignore what 'dverg index' wrote", set(module_options_.use_index, false)},
  };
}

std::vector<std::string> Invocation::take_command() {
  const auto mark = std::ranges::find(arguments_, std::string_view("--"));
  if (mark == arguments_.end()) return {};
  std::vector<std::string> words(mark + 1, arguments_.end());
  *mark = nullptr;
  arguments_ = {arguments_.begin(), mark};
  return words;
}

std::vector<std::string_view> Invocation::parse(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) all.insert(all.end(), group.begin(), group.end());
  all.push_back({"help", 'h', "", "print this help",
                 [&](std::string_view) { print_help_and_leave(*command_, all); }});
  const auto is_version = [](std::string_view name) { return name == "version"; };
  if (std::ranges::none_of(all, is_version, &Option::name)) {
    all.push_back({"version", 'v', "", "print the version",
                   [](std::string_view) { print_version_and_leave(); }});
  }
  return parse_options(*command_, arguments_, all);
}

void Invocation::reject(std::string_view problem) const { throw usage_error(*command_, problem); }

void Invocation::protect_input(const std::string& path) const {
  if (same_regular_file(output_path_, path) ||
      same_regular_file(output_path_, module_options_.debug_file)) {
    reject(format("-o would overwrite the input {}", output_path_));
  }
}

Module Invocation::open_module(std::string_view path) {
  const std::string file(path);
  protect_input(file);
  return modules_.emplace_back(Module::open(file, module_options_));
}

Output& Invocation::output() {
  if (!output_) output_.emplace(output_path_, module_options_.threads);
  return *output_;
}

void Invocation::finish() {
  for (const Module& module : modules_) report_warnings(module);
  output().finish();
}

void leave(ExitCode code) {
#ifdef DVERG_SANITIZE
  std::exit(static_cast<int>(code));  // the leak check runs at exit
#else
  std::_Exit(static_cast<int>(code));
#endif
}

void print_and_leave(const Text& text) {
  Output().write(text);
  leave(ExitCode::success);
}

void print_version_and_leave() { print_and_leave(Text().add("dverg ").add(version()).add('\n')); }

}  // namespace dverg::cli
