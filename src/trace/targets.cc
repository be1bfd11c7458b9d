#include "trace/targets.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <ranges>

#include "base/format.h"
#include "capture/running_kernel.h"
#include "elf/notes.h"

namespace dverg::trace {
namespace {

using Kind = probe::Target::Kind;

// A kprobe is an offset, which in another build may fall inside an instruction.
void check_running(const probe::Target& target) {
  const elf::File& file = target.module().binary();
  const bool is_module = target.kind() == Kind::kernel_module;
  const std::string running = capture::running_build_id(is_module ? target.name() : "");
  const std::string own = to_hex(elf::build_id(file));
  if (!own.empty() && own == running) return;
  std::string cause = format("this is not the {}: its build id is {}, not {}",
                             is_module ? "loaded module" : "running kernel",
                             own.empty() ? "missing" : own, running);
  if (running.empty()) {
    cause = is_module ? format("the module {} is not loaded", target.name())
                      : "/sys/kernel/notes does not tell whether this is the running kernel";
  }
  throw Error(ErrorCode::mismatch, cause, {file.path()});
}

bool is_at(const Descriptor& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.get(), &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool has_point(const module::Module& module, const probe::Spec& spec) {
  try {
    probe::find_sites(module, spec);
    return true;
  } catch (const Error& error) {
    return error.code() != ErrorCode::not_found;
  }
}

}  // namespace

Targets::Targets(const std::string& file, const ModuleOptions& options) {
  open(file, [&] {
    return std::make_shared<const module::Module>(std::make_unique<elf::File>(file), options);
  });
}

Targets::Targets(const std::string& program,
                 std::function<std::vector<std::string>()> list_libraries,
                 std::shared_ptr<module::ModuleFinder> finder)
    : list_libraries_(std::move(list_libraries)), finder_(std::move(finder)) {
  open(program, [&] { return finder_->open(program, ""); });
}

void Targets::open(const std::string& path, const Opener& open_module) {
  Descriptor file(::open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!file) throw io_error(path);
  const probe::Target& target = entries_.emplace_back(open_module()).target;
  if (target.kind() != Kind::user) check_running(target);
  if (!is_at(file, path)) throw Error(ErrorCode::mismatch, "it has just been replaced", {path});
  files_.emplace(&target, std::move(file));
}

void Targets::open_libraries() {
  if (!list_libraries_) return;
  for (const std::string& path : std::exchange(list_libraries_, nullptr)()) {
    try {
      open(path, [&] { return finder_->open(path, ""); });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::wrong_format) throw;  // generated code is no ELF file
    }
  }
}

void Targets::add_to(Plan& plan, const probe::Spec& spec) {
  const auto add = [&](Entry& entry) {
    entry.is_used = true;
    plan.add(entry.target, spec);
  };
  try {
    add(entries_.front());
  } catch (const Error& error) {
    // What is missing may be a variable of a function that the program has.
    if (!finder_ || error.code() != ErrorCode::not_found ||
        has_point(*entries_.front().module, spec))
      throw;
    open_libraries();
    bool is_found = false;
    for (Entry& library : entries_ | std::views::drop(1)) {
      if (!has_point(*library.module, spec)) continue;
      is_found = true;
      add(library);
    }
    if (is_found) return;
    throw Error(ErrorCode::not_found,
                format("not in {} or its libraries (give FILE for one that it opens later): {}",
                       entries_.front().target.name(), error.what()));
  }
}

std::vector<Error> Targets::take_warnings() {
  std::vector<Error> all;
  for (const Entry& entry : entries_) {
    if (!entry.is_used) continue;
    for (Error& warning : entry.module->warnings().take()) all.push_back(std::move(warning));
  }
  return all;
}

}  // namespace dverg::trace
