#include "dverg/stacks.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/descriptor.h"
#include "base/format.h"
#include "capture/core_file.h"
#include "capture/sources.h"
#include "engine/module_warnings.h"
#include "locals/reader.h"
#include "module/module.h"
#include "profile/crash.h"
#include "profile/formats.h"
#include "profile/spelling.h"

namespace dverg {
namespace {

enum class FileKind : std::uint8_t { recording, core, other_elf, unknown };

FileKind sniff(const std::string& path) {
  if (path == "-") return FileKind::recording;
  // Reading a pipe would take its bytes.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return FileKind::unknown;

  std::array<char, EI_NIDENT + sizeof(Elf64_Half)> bytes{};
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (::read(file.get(), bytes.data(), bytes.size()) <= 0) return FileKind::unknown;
  const std::string_view start(bytes.data(), bytes.size());
  if (start.starts_with("PERFILE2") || start.starts_with("2ELIFREP")) return FileKind::recording;
  if (!start.starts_with(ELFMAG)) return FileKind::unknown;
  const std::endian order = bytes[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
  const auto type = load<Elf64_Half>(&as_bytes(start)[EI_NIDENT], order);
  return type == ET_CORE ? FileKind::core : FileKind::other_elf;
}

void reject_executable(const StackOptions& options) {
  if (options.executable.empty()) return;
  throw Error(ErrorCode::invalid_argument, "a program can be named only for a core file",
              {.file = options.executable});
}

// Folded lines have no room for a unit, so they get the first event.
std::optional<std::string> write_first_event(const profile::Aggregate& aggregate,
                                             const profile::Sink& sink) {
  const std::vector<std::uint32_t>& events = aggregate.events();
  if (events.empty()) return std::nullopt;
  profile::write_folded(aggregate, events.front(), sink);
  if (events.size() == 1) return std::nullopt;
  std::vector<std::string> others;
  for (const std::uint32_t event : std::span(events).subspan(1)) {
    others.push_back(aggregate.source().events[event].name);
  }
  return format("folded stacks hold one event, here {}; pass --event for {}",
                aggregate.source().events[events.front()].name, profile::listed(others));
}

MappedModule describe(const module::Image& image) {
  MappedModule described;
  described.name = image.name();
  described.build_id = image.build_id();
  const module::Image::Contents& contents = image.contents();
  described.found = contents.module || contents.symbols;
  if (contents.failure) described.problem = contents.failure->what();
  if (contents.module) {
    described.file = contents.module->binary().path();
    const module::DebugData* debug = contents.module->debug();
    if (debug != nullptr) described.dwarf_file = debug->elf().path();
  }
  return described;
}

}  // namespace

struct StackReader::State {
  explicit State(const StackOptions& given) : options(given), images(given.modules) {}

  capture::SampleSource& begin_reading() {
    if (std::exchange(was_read, true)) {
      throw Error(ErrorCode::invalid_argument, "the source has been read already");
    }
    return *source;
  }
  profile::Pipeline& begin_pipeline() {
    return pipeline.emplace(begin_reading(), options, explained_crash());
  }
  // Null unless they are asked for.
  capture::VariableReader variable_reader() {
    if (!options.variables) return nullptr;
    locals::Reader& reader = variables.emplace(options.inlines, core != nullptr);
    return [&reader](const capture::ThreadView& thread) { return reader.read(thread); };
  }
  const Crash* explained_crash() {
    if (core && !crash) crash = profile::explain_crash(*core);
    return crash ? &*crash : nullptr;
  }
  StackSummary summary() const {
    StackSummary summary =
        profile::summarize(pipeline->tally(), source->info(), pipeline->places());
    const std::string& debug_file = options.modules.debug_file;
    const auto uses_it = [](const module::Image* image) {
      return image->module() != nullptr && !image->module()->options().debug_file.empty();
    };
    if (!debug_file.empty() && std::ranges::none_of(pipeline->places().images(), uses_it)) {
      summary.notes.push_back(format("{}: no module on these stacks has its build id", debug_file));
    }
    return summary;
  }

  std::optional<profile::Pipeline> pipeline;
  StackOptions options;
  module::ImageCache images;
  std::optional<locals::Reader> variables;
  std::unique_ptr<capture::SampleSource> source;
  std::shared_ptr<const capture::CoreFile> core;
  std::optional<Crash> crash;
  bool was_read = false;
};

StackReader::StackReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
StackReader::StackReader(StackReader&&) noexcept = default;
StackReader& StackReader::operator=(StackReader&&) noexcept = default;
StackReader::~StackReader() = default;

bool StackReader::recognizes(const std::string& path) {
  const FileKind kind = sniff(path);
  return kind == FileKind::recording || kind == FileKind::core;
}

StackReader StackReader::open(const std::string& path, const StackOptions& options) {
  auto state = std::make_unique<State>(options);
  const FileKind kind = sniff(path);
  if (kind == FileKind::other_elf) {
    throw Error(ErrorCode::wrong_format, "it is a binary, not a perf recording or a core file",
                {.file = path});
  }
  if (kind == FileKind::core) {
    state->core =
        std::make_shared<const capture::CoreFile>(path, state->images, options.executable);
    state->source = capture::open_core(state->core, state->variable_reader());
  } else {
    state->source = capture::open_recording(
        path, {.vmlinux = options.vmlinux, .kallsyms = options.kallsyms}, state->images);
    reject_executable(options);
    if (options.variables) {
      throw Error(ErrorCode::invalid_argument,
                  "--vars needs a core file or a process, not a recording", {.file = path});
    }
  }
  return StackReader(std::move(state));
}

StackReader StackReader::snapshot(std::int32_t pid, const StackOptions& options) {
  reject_executable(options);
  auto state = std::make_unique<State>(options);
  state->source = capture::snapshot_process(pid, state->images);
  if (const capture::VariableReader read = state->variable_reader()) {
    // The first look tells which debug info to load, and that is done while the process runs.
    for (capture::SampleBatch batch; state->source->next(batch);) {
      for (const capture::Sample& sample : batch.samples) {
        if (sample.user_state) state->variables->prepare(*sample.user_state, *sample.user_space);
      }
    }
    state->source = capture::snapshot_process(pid, state->images, read);
  }
  return StackReader(std::move(state));
}

bool StackReader::is_recording() const {
  return state_->source->info().kind == capture::SourceKind::recording;
}

const Crash* StackReader::crash() { return state_->explained_crash(); }

StackSummary StackReader::visit(const std::function<void(const Stack&)>& visitor) {
  state_->begin_pipeline().run({}, nullptr, [&](auto stacks, unsigned) {
    for (const Stack& stack : stacks) visitor(stack);
  });
  return state_->summary();
}

StackSummary StackReader::write(StackFormat format,
                                const std::function<void(std::string_view)>& sink) {
  profile::Pipeline& pipeline = state_->begin_pipeline();
  std::optional<std::string> note;
  switch (format) {
    case StackFormat::text:
      (is_recording() ? profile::write_perf_script : profile::write_threads)(pipeline, sink);
      break;
    case StackFormat::json:
      profile::write_json_lines(pipeline, sink);
      break;
    case StackFormat::folded:
      note = write_first_event(profile::Aggregate(pipeline, /*lines=*/false), sink);
      break;
    case StackFormat::pprof:
      profile::write_pprof(profile::Aggregate(pipeline), sink);
      break;
  }
  StackSummary summary = state_->summary();
  if (note) summary.notes.push_back(*note);
  return summary;
}

std::vector<MappedModule> StackReader::modules() {
  capture::SampleSource& source = state_->begin_reading();
  for (capture::SampleBatch batch; source.next(batch);) {
  }
  std::vector<MappedModule> all;
  std::set<std::array<std::string, 3>> seen;
  for (const auto& image : state_->images.images()) {
    MappedModule described = describe(*image);
    if (image->kind() == module::Image::Kind::anonymous && !described.found) continue;
    if (seen.insert({described.name, described.build_id, described.file}).second) {
      all.push_back(std::move(described));
    }
  }
  return all;
}

std::vector<Error> StackReader::take_warnings() {
  std::vector<Error> all = state_->source->take_warnings();
  engine::take_module_warnings(state_->images, all);
  return all;
}

}  // namespace dverg
