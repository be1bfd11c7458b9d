#include "base/json.h"
#include "fields_names.h"
#include "profile_print.h"

namespace dverg::cli {
namespace {

template <typename Number>
void add_optional(JsonWriter& json, std::string_view key, std::optional<Number> value) {
  json.key(key);
  value ? json.number(*value) : json.null();
}

template <typename Items, typename Add>
void add_objects(JsonWriter& json, std::string_view key, const Items& items, const Add& add) {
  json.key(key).begin_array();
  for (const auto& item : items) {
    json.begin_object();
    add(item);
    json.end_object();
  }
  json.end_array();
}

void add_change(JsonWriter& json, std::string_view key, const Change& change) {
  json.key(key).begin_object();
  json.key("before").number(change.before).key("after").number(change.after);
  json.key("significant").boolean(change.is_significant).end_object();
}

void add_comparison(JsonWriter& json, const Comparison& comparison, std::uint64_t wall_time) {
  json.begin_object().key("path").string(comparison.baseline);
  add_optional(json.key("wall_time").begin_object(), "before", comparison.wall_time_before);
  json.key("after").number(wall_time).end_object();
  add_change(json, "weight", comparison.weight);
  add_objects(json, "functions", comparison.functions, [&](const FunctionChange& function) {
    json.key("function").string(function.name);
    add_change(json, "self", function.self);
    add_change(json, "total", function.total);
  });
  json.end_object();
}

void add_hottest(JsonWriter& json, const ProfileSummary& summary) {
  add_objects(json, "functions", summary.functions, [&](const FunctionWeight& function) {
    json.key("function").string(function.name).key("module").string_or_null(function.module);
    json.key("self").number(function.self).key("total").number(function.total);
  });
  add_objects(json, "lines", summary.lines, [&](const LineWeight& line) {
    json.key("file").string(line.file).key("line").number(line.line);
    json.key("function").string_or_null(line.function).key("weight").number(line.weight);
  });
  add_objects(json, "fields", hottest_fields(summary.fields), [&](const HotField& hot) {
    json.key("kind").string(name(hot.type->kind)).key("type").string(hot.type->name);
    json.key("field").string_or_null(hot.field->path);
    json.key("variable").string_or_null(hot.field->variable);
    json.key("offset").number(hot.field->offset);
    json.key("samples").number(hot.field->heat.samples);
    json.key("weight").number(hot.field->heat.weight);
  });
}

}  // namespace

void add_profile_json(Text& text, const ProfileSummary& summary, const ProfileOutcome& outcome) {
  JsonWriter json(text);
  json.begin_object().key("title").string(summary.title);
  json.key("event").string(summary.event);
  json.key("unit").string(summary.counts_time ? "nanoseconds" : "count");
  json.key("off_cpu").boolean(summary.is_off_cpu);
  json.key("wall_time").number(summary.wall_time).key("weight").number(summary.weight);
  json.key("samples").number(summary.stacks.stacks);
  json.key("complete_stacks").number(complete_stacks(summary.stacks));
  json.key("lost_samples").number(summary.stacks.lost_samples);
  add_optional(json, "exit_status", outcome.exit_status);
  json.key("report").string_or_null(outcome.report).key("pprof").string_or_null(outcome.pprof);
  json.key("source_lines").number(outcome.source.lines);
  json.key("notes").begin_array();
  for (const std::string& note : summary.notes) json.string(note);
  json.end_array();
  add_objects(json, "threads", summary.threads, [&](const ThreadTimes& thread) {
    json.key("pid").number(thread.pid).key("tid").number(thread.tid);
    json.key("thread").string(thread.name).key("process").string(thread.process);
    add_optional(json, "wall", thread.wall);
    add_optional(json, "cpu", thread.cpu);
    add_optional(json, "blocked", thread.blocked);
    add_optional(json, "preempted", thread.preempted);
  });
  add_hottest(json, summary);
  json.key("baseline");
  if (summary.comparison) {
    add_comparison(json, *summary.comparison, summary.wall_time);
  } else {
    json.null();
  }
  json.end_object().end_line();
}

}  // namespace dverg::cli
