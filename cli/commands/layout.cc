#include "dverg/layout.h"

#include <bit>
#include <set>
#include <string>

#include "base/format.h"
#include "dverg/types.h"
#include "invocation.h"
#include "layout_print.h"
#include "messages.h"
#include "words.h"

namespace dverg::cli {
namespace {

class LayoutCommand {
 public:
  explicit LayoutCommand(Invocation& invocation) : invocation_(&invocation) {}

  ExitCode run() {
    const auto operands = invocation_->parse(
        {options(), invocation_->output_options(), invocation_->debug_file_options()});
    const std::ptrdiff_t files = diff_ ? 2 : 1;
    if (std::ssize(operands) < files)
      invocation_->reject(diff_ ? "--diff needs OLD and NEW" : "layout needs a FILE");
    paths_.assign(operands.begin(), operands.begin() + files);
    patterns_.assign(operands.begin() + files, operands.end());
    if ((expand_ || reorder_) && diff_)
      invocation_->reject("--diff goes with neither --expand nor --reorder");
    if (top_ && (diff_ || !patterns_.empty()))
      invocation_->reject("--top is for the list of waste");
    if (diff_ && !invocation_->module_options().debug_file.empty())
      invocation_->reject("--debug-file cannot serve two files; give the debug files themselves");
    for (const std::string& path : paths_) invocation_->protect_input(path);
    if (!base_.empty()) invocation_->protect_input(base_);
    style_.palette = invocation_->output().palette();
    return diff_ ? show_changes() : patterns_.empty() ? show_waste() : show_types();
  }

 private:
  Options options() {
    const auto set_format = [this](std::string_view word) {
      format_ = choose<TypeFormat>(
          "format", word,
          {{"dwarf", TypeFormat::dwarf}, {"ctf", TypeFormat::ctf}, {"btf", TypeFormat::btf}});
    };
    const auto set_cache_line = [this](std::string_view word) {
      constexpr std::uint64_t largest = 1 << 30;
      style_.cache_line = parse_number(word).value_or(0);
      if (!std::has_single_bit(style_.cache_line) || style_.cache_line > largest)
        invocation_->reject(format("--cache-line needs a power of two, not '{}'", word));
    };
    const auto set_top = [this](std::string_view word) {
      top_ = parse_number(word);
      if (!top_) invocation_->reject(format("--top needs a number, not '{}'", word));
    };
    return {
        {"expand", 'e', "", "also show the members of members and bases", set(expand_, true)},
        {"reorder", 'r', "", "suggest an order that takes less space", set(reorder_, true)},
        {"cache-line", 0, "BYTES", "the size of a cache line (default: 64)", set_cache_line},
        {"top", 0, "N", "list N types, or all for 0 (default: 25 on a terminal)", set_top},
        {"system", 0, "", "also list the types of system headers", set(with_system_, true)},
        {"diff", 0, "", "compare two builds; exit 1 if they differ", set(diff_, true)},
        {"from", 0, "FORMAT", "read dwarf, ctf or btf (default: the first that there is)",
         set_format},
        {"base", 0, "FILE", "the base of split BTF, such as /sys/kernel/btf/vmlinux",
         [this](std::string_view path) { base_ = path; }},
    };
  }

  Layouts& open(const std::string& path, const std::vector<std::string>& only) {
    // Some typedefs are read only for the sake of a function, as they were for the file's CTF.
    const TypeOptions options{
        .format = format_, .only = only, .symbols = diff_ && only.empty(), .base = base_};
    const Types& types =
        invocation_->keep(Types::open(path, options, invocation_->module_options()));
    for (const Error& warning : types.take_warnings()) {
      if (warnings_.emplace(warning.what()).second) report(warning.what());
    }
    if (diff_ && types.damaged_units() != 0 && damaged_.insert(path).second)
      report(format(
          "{}: units are damaged or missing, so the types that it lacks were not compared", path));
    style_.lacks_attributes = types.format() != TypeFormat::dwarf;
    return invocation_->keep(Layouts(types));
  }

  // Only the wanted types were read, so the near names take a second reading.
  void report_missing(const std::vector<std::string>& patterns) {
    const Layouts& all = open(paths_.back(), {});
    for (const std::string& pattern : patterns) {
      report(format("{}: no type matches '{}'{}", paths_.back(), pattern,
                    suggestion(all.near_names(pattern))));
    }
  }

  void show(Layouts& layouts, TypeId id) {
    LayoutAnswer answer{layouts.layout(id, expand_)};
    if (reorder_) answer.reordering = layouts.reorder(id);
    Text text;
    (invocation_->json() ? add_layout_json : add_layout_text)(text, answer, style_);
    // Versions of a struct may differ only in what they point to.
    if (!shown_.emplace(text.view()).second) return;
    if (shown_.size() > 1 && !invocation_->json()) invocation_->output().write("\n");
    invocation_->output().write(text);
  }

  ExitCode show_types() {
    Layouts& layouts = open(paths_[0], patterns_);
    std::vector<std::string> missing;
    for (const std::string& pattern : patterns_) {
      const std::vector<TypeId> found = layouts.find(pattern);
      if (found.empty()) missing.push_back(pattern);
      for (const TypeId id : found) show(layouts, id);
    }
    if (missing.empty()) return ExitCode::success;
    report_missing(missing);
    return ExitCode::not_found;
  }

  ExitCode show_waste() {
    constexpr std::uint64_t screenful = 25;
    Layouts& layouts = open(paths_[0], {});
    std::vector<Waste>& list = invocation_->keep(layouts.waste(with_system_));
    if (reorder_) std::erase_if(list, [](const Waste& waste) { return !waste.reordered_size; });
    const std::size_t count = list.size();
    const std::uint64_t top = top_.value_or(invocation_->output().is_terminal() ? screenful : 0);
    if (top != 0 && top < count) list.resize(top);

    Text text;
    if (reorder_ || expand_) {
      for (const Waste& waste : list) show(layouts, waste.type_id);
    } else if (invocation_->json()) {
      for (const Waste& waste : list)
        add_waste_json(text, waste, layouts.layout(waste.type_id), style_);
    } else if (count != 0) {
      add_waste_text(text, list, style_);
    }
    invocation_->output().write(text);
    if (count == 0) report(reorder_ ? "no smaller order was found" : "no type wastes space");
    if (!top_ && list.size() < count)
      report(format("{} more types are left out; --top 0 shows all", count - list.size()));
    return ExitCode::success;
  }

  ExitCode show_changes() {
    Layouts& before = open(paths_[0], patterns_);
    Layouts& after = open(paths_[1], patterns_);
    const std::vector<TypeChange> changes = before.changes_to(after, patterns_, with_system_);
    Text text;
    for (const TypeChange& change : changes) {
      if (invocation_->json()) {
        add_change_json(text, change);
      } else {
        add_change_text(text, change, style_);
      }
    }
    invocation_->output().write(text);

    std::vector<std::string> missing;
    for (const std::string& pattern : patterns_) {
      const bool in_before = find_and_warn(before, paths_[0], pattern);
      if (!find_and_warn(after, paths_[1], pattern) && !in_before) missing.push_back(pattern);
    }
    if (!missing.empty()) report_missing(missing);
    if (!damaged_.empty()) return ExitCode::failure;
    return changes.empty() && missing.empty() ? ExitCode::success : ExitCode::different;
  }

  static bool find_and_warn(Layouts& layouts, std::string_view path, std::string_view pattern) {
    const std::vector<TypeId> found = layouts.find(pattern);
    for (const TypeId id : found) {
      if (const Layout layout = layouts.layout(id); !layout.size)
        report(format("{}: '{}' is incomplete, so it was not compared", path, layout.name));
    }
    return !found.empty();
  }

  Invocation* invocation_;
  std::vector<std::string> paths_;
  std::vector<std::string> patterns_;
  std::optional<TypeFormat> format_;
  std::string base_;
  std::optional<std::uint64_t> top_;
  LayoutStyle style_;
  bool expand_ = false;
  bool reorder_ = false;
  bool with_system_ = false;
  bool diff_ = false;
  std::set<std::string> shown_;
  std::set<std::string> warnings_;
  std::set<std::string> damaged_;
};

}  // namespace

constexpr Command layout_command{
    .name = "layout",
    .summary = "Show the offsets, holes and padding of structs, or what changed in them",
    .examples = R"(  dverg layout ./app                       the types that waste most
  dverg layout ./app node 'std::vector<*>'
  dverg layout --reorder ./app node
  dverg layout --diff old/app new/app
)",
    .operands = "FILE [TYPE...] | --diff OLD NEW [TYPE...]",
    .details =
        "A TYPE is a name or a glob. Its keyword and leading scopes may be left out.\n"
        "Offsets and sizes are in bytes; 12:3 means 12 bytes and 3 bits.\n",
    .run = [](Invocation& invocation) { return LayoutCommand(invocation).run(); },
};

}  // namespace dverg::cli
