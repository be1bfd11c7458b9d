#include <algorithm>
#include <span>

#include "base/format.h"
#include "fields_names.h"
#include "profile/spelling.h"
#include "profile_print.h"

namespace dverg::cli {
namespace {

constexpr std::size_t most_threads = 5;
constexpr std::size_t most_functions = 8;
constexpr std::size_t most_rows = 5;
constexpr std::size_t longest_name = 60;

std::string time_text(std::optional<std::uint64_t> nanoseconds) {
  if (!nanoseconds) return "?";
  const double milliseconds = static_cast<double>(*nanoseconds) / 1e6;
  if (milliseconds >= 999.5) return format("{:.2f} s", milliseconds / 1e3);
  return format("{:.{}f} ms", milliseconds, milliseconds < 9.95 && *nanoseconds != 0 ? 1 : 0);
}

std::string count_text(std::uint64_t count) {
  constexpr std::pair<double, char> units[] = {{1e12, 'T'}, {1e9, 'G'}, {1e6, 'M'}};
  for (const auto& [size, letter] : units) {
    if (const double part = static_cast<double>(count) / size; part >= 1)
      return format("{:.2f} {}", part, letter);
  }
  return std::to_string(count);
}

double percent(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string place_of(const CodeLine& line) {
  return line.file.empty() ? "" : format("{}:{}", base_name(line.file), line.line);
}

// Figures, then a name, then a remark. The first row has the headings.
struct Row {
  std::vector<std::string> figures;
  std::string name;
  std::string remark{};
};

class Summary {
 public:
  Summary(Text& text, const ProfileSummary& summary, const Palette& palette)
      : text_(text), summary_(summary), palette_(palette) {}

  void add(const ProfileOutcome& outcome) {
    if (outcome.exit_status) text_.add('\n');  // apart from what the command printed
    add_heading(outcome.exit_status.value_or(0));
    add_threads();
    if (summary_.comparison) {
      add_comparison(*summary_.comparison);
    } else {
      add_functions();
    }
    add_lines();
    add_fields();
    text_.add('\n');
    add_notes();
    add_files(outcome);
  }

 private:
  std::string amount(std::uint64_t weight) const {
    return summary_.counts_time ? time_text(weight) : count_text(weight);
  }
  std::string share(std::uint64_t weight) const {
    return format("{:.1f}%", percent(weight, summary_.weight));
  }
  bool is_worth_a_row(std::uint64_t weight) const {
    // One or two samples land anywhere. Waits are measured.
    const std::uint64_t sample =
        summary_.weight / std::max<std::uint64_t>(summary_.stacks.stacks, 1);
    return weight > std::max(summary_.weight / 100, summary_.is_off_cpu ? 0 : 2 * sample);
  }
  void add_name(std::string_view name) { profile::add_printable(text_, name); }

  void add_table(std::span<const Row> rows) {
    if (rows.size() < 2) return;
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row.name.size());
    text_.add('\n');
    for (const Row& row : rows) {
      text_.add(&row == rows.data() ? palette_.faint : "");
      for (const std::string& figure : row.figures) text_.add(format(" {:>9}", figure));
      const std::size_t start = text_.add("  ").size();
      add_name(row.name);
      if (!row.remark.empty()) {
        text_.pad_to(start + width).add("  ").add(palette_.faint);
        add_name(row.remark);
      }
      text_.add(palette_.plain).add('\n');
    }
  }

  void add_heading(int exit_status) {
    text_.add(palette_.name);
    add_name(shortened(summary_.title, longest_name));
    text_.add(palette_.plain).add(": ").add(time_text(summary_.wall_time)).add(" wall");
    std::optional<std::uint64_t> cpu;
    for (const ThreadTimes& thread : summary_.threads) {
      if (thread.cpu) cpu = cpu.value_or(0) + *thread.cpu;
    }
    if (cpu) text_.add(", ").add(time_text(cpu)).add(" CPU");
    if (exit_status != 0) text_.add(", exit status ").decimal(exit_status);
    const StackSummary& stacks = summary_.stacks;
    text_.add('\n');
    if (stacks.stacks == 0) {
      text_.add(summary_.is_off_cpu ? "No thread blocked.\n"
                                    : "No samples: it ran too briefly, or only waited.\n");
      return;
    }
    add_name(summary_.is_off_cpu
                 ? counted(stacks.stacks, "wait")
                 : format("{} of {}", counted(stacks.stacks, "sample"), summary_.event));
    if (stacks.lost_samples != 0) text_.add(", ").decimal(stacks.lost_samples).add(" more lost");
    // Rounded down, so that only all of them are 100%.
    const std::uint64_t tenths = 1000 * complete_stacks(stacks) / stacks.stacks;
    text_.add(format("; {}.{}% of the stacks are complete\n", tenths / 10, tenths % 10));
  }

  void add_threads() {
    const std::vector<ThreadTimes>& threads = summary_.threads;
    const bool shows_preempted = std::ranges::any_of(threads, [&](const ThreadTimes& thread) {
      return thread.preempted > summary_.wall_time / 50;
    });
    std::vector<Row> rows{{{"wall", "CPU", "blocked"}, "thread"}};
    if (shows_preempted) rows.front().figures.emplace_back("preempted");
    for (const ThreadTimes& thread :
         std::span(threads).first(std::min(threads.size(), most_threads))) {
      const bool is_main = thread.tid == thread.pid;
      rows.push_back({{time_text(thread.wall), time_text(thread.cpu), time_text(thread.blocked)},
                      thread.name,
                      is_main ? format("process {}", thread.pid)
                              : format("thread {} of {}", thread.tid, thread.process)});
      if (shows_preempted) rows.back().figures.push_back(time_text(thread.preempted));
    }
    if (threads.size() > most_threads) {
      rows.push_back({std::vector<std::string>(rows.front().figures.size()),
                      format("({} more)", threads.size() - most_threads)});
    }
    add_table(rows);
  }

  void add_functions() {
    std::vector<Row> rows{{{"self", "share", "total"}, "function"}};
    for (const FunctionWeight& function : summary_.functions) {
      // A flat profile still shows its top.
      const bool is_shown = rows.size() <= 3 ? function.self != 0 : is_worth_a_row(function.self);
      if (rows.size() > most_functions || !is_shown) break;
      rows.push_back({{amount(function.self), share(function.self), share(function.total)},
                      shortened_function(function.name, longest_name),
                      function.module});
    }
    add_table(rows);
  }

  void add_lines() {
    std::vector<Row> rows{{{"self", "share"}, "line"}};
    for (const LineWeight& line : summary_.lines) {
      if (rows.size() > most_rows || !is_worth_a_row(line.weight)) break;
      rows.push_back({{amount(line.weight), share(line.weight)},
                      place_of(line),
                      shortened_function(line.function, longest_name)});
    }
    add_table(rows);
  }

  void add_fields() {
    std::vector<Row> rows{{{"self", "share"}, "field"}};
    for (const auto& [type, field] : hottest_fields(summary_.fields)) {
      if (rows.size() > most_rows || !is_worth_a_row(field->heat.weight)) break;
      const std::string label = label_of(*field);
      rows.push_back(
          {{amount(field->heat.weight), share(field->heat.weight)},
           format("{}: {}", shortened(type->name, longest_name * 2 / 3),
                  label.empty() ? "(through a pointer)" : shortened(label, longest_name / 2)),
           field->lines.empty() ? "" : place_of(field->lines.front())});
    }
    add_table(rows);
  }

  template <typename Spell>
  static Row change_row(std::string name, std::uint64_t before, std::uint64_t after,
                        const Spell& spell) {
    const char sign = after < before ? '-' : '+';
    const std::uint64_t distance = std::max(before, after) - std::min(before, after);
    return {{spell(before), spell(after), sign + spell(distance),
             before == 0 ? "new" : format("{}{:.0f}%", sign, percent(distance, before))},
            std::move(name)};
  }

  void add_comparison(const Comparison& comparison) {
    const auto spell = [&](std::uint64_t weight) { return amount(weight); };
    std::vector<Row> rows{{{"before", "after", "change", ""}, "against " + comparison.baseline}};
    rows.push_back(
        comparison.wall_time_before
            ? change_row("wall time", *comparison.wall_time_before, summary_.wall_time, time_text)
            : Row{{"?", time_text(summary_.wall_time), "", ""}, "wall time"});
    const std::string time = summary_.is_off_cpu ? "blocked time" : "CPU time";
    Row all = change_row(summary_.counts_time ? time : summary_.event, comparison.weight.before,
                         comparison.weight.after, spell);
    if (!comparison.weight.is_significant)
      all.figures = {all.figures[0], all.figures[1], "in noise", ""};
    rows.push_back(std::move(all));
    std::size_t changed = 0;
    for (const FunctionChange& function : comparison.functions) {
      if (!function.self.is_significant || ++changed > most_functions) continue;
      rows.push_back(change_row("  " + shortened_function(function.name, longest_name),
                                function.self.before, function.self.after, spell));
    }
    if (changed > most_functions)
      rows.push_back({{"", "", "", ""}, format("  ({} more)", changed - most_functions)});
    if (changed == 0) rows.push_back({{"", "", "", ""}, "  no function changed beyond the noise"});
    add_table(rows);
  }

  void add_note(std::string_view note) {
    text_.add("Note: ");
    add_name(note);
    text_.add('\n');
  }

  void add_notes() {
    const FieldProfile& fields = summary_.fields;
    const auto spread = std::ranges::find_if(fields.types, [&](const TypeHeat& type) {
      return type.order && is_worth_a_row(type.heat.weight / 10);
    });
    if (spread != fields.types.end() && spread->order) {
      add_note(format("in another order the hot fields of {} would take {}, not {}",
                      shortened(spread->name, longest_name),
                      counted(spread->order->lines_after, "cache line"),
                      spread->order->lines_before));
    }
    if (!fields.false_sharing.empty()) {
      add_note(format("threads use different bytes of {} while one writes it (false sharing)",
                      counted(fields.false_sharing.size(), "cache line")));
    }
    for (const std::string& note : summary_.notes) add_note(note);
  }

  void add_path(std::string_view label, std::string_view path) {
    text_.add(label).add(palette_.path);
    add_name(path);
    text_.add(palette_.plain);
  }

  void add_files(const ProfileOutcome& outcome) {
    if (!outcome.pprof.empty()) {
      add_path("pprof: ", outcome.pprof);
      text_.add('\n');
    }
    add_path("Report: ", outcome.report.empty() ? "standard output" : outcome.report);
    if (outcome.source.lines != 0) {
      text_.add(format(" (embeds {} of source from {}; --no-source leaves it out)",
                       counted(outcome.source.lines, "line"),
                       counted(outcome.source.files, "file")));
    }
    text_.add('\n');
  }

  Text& text_;
  const ProfileSummary& summary_;
  const Palette& palette_;
};

}  // namespace

void add_profile_text(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome,
                      const Palette& palette) {
  Summary(text, summary, palette).add(outcome);
}

}  // namespace dverg::cli
