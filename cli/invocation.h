// One run of a command: its arguments, the options that commands share, its output and modules.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "dverg/module.h"
#include "options.h"
#include "output.h"

namespace dverg::cli {

class Invocation {
 public:
  Invocation(const Command& command, std::span<char*> arguments)
      : command_(&command), arguments_(arguments) {}

  // Groups of shared options, for a command to pass to `parse`.
  Options output_options();      // --json, -o, --threads
  Options debug_file_options();  // --debug-file, --debug-dir, --sysroot, --prefix-map, --debuginfod

  // Before `parse`: takes away "--" and the words after it, and returns those.
  std::vector<std::string> take_command();
  // Adds --help and --version, applies the options, and returns the operands.
  std::vector<std::string_view> parse(std::initializer_list<Options> groups);
  [[noreturn]] void reject(std::string_view problem) const;

  bool json() const { return json_; }
  const std::string& output_path() const { return output_path_; }
  // Before the first call of `output`.
  void set_output_path(std::string path) { output_path_ = std::move(path); }
  ModuleOptions& module_options() { return module_options_; }

  // The module lives as long as the invocation, so the command never waits for its destruction.
  Module open_module(std::string_view path);
  // The same for any other object.
  template <typename T>
  T& keep(T object) {
    auto kept = std::make_shared<T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }
  // Rejects an -o that names this file, or the debug file.
  void protect_input(const std::string& path) const;
  // Opened at the first call.
  Output& output();

  // Reports the remaining warnings and completes the output.
  void finish();

 private:
  const Command* command_;
  std::span<char*> arguments_;
  bool json_ = false;
  std::string output_path_;
  ModuleOptions module_options_;
  std::vector<Module> modules_;
  std::vector<std::shared_ptr<void>> kept_;
  std::optional<Output> output_;
};

bool same_regular_file(const std::string& first, const std::string& second);

// Ends the process, without tearing down what the kernel is about to reclaim anyway.
[[noreturn]] void leave(ExitCode code);

[[noreturn]] void print_and_leave(const Text& text);
[[noreturn]] void print_version_and_leave();

}  // namespace dverg::cli
