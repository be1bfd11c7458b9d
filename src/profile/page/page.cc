#include "profile/page.h"

#include "base/parallel.h"
#include "profile/page/listings.h"
#include "profile/page/parts.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

void write_overview(JsonWriter& json, const Findings& findings) {
  const std::vector<capture::Event>& events = findings.stacks->source().events;
  const capture::Event event =
      findings.event < events.size() ? events[findings.event] : capture::Event{};
  json.key("title").string(printable(findings.title)).key("event").string(printable(event.name));
  json.key("counts_time").boolean(event.counts_time || findings.is_off_cpu);
  json.key("is_off_cpu").boolean(findings.is_off_cpu);
  json.key("wall_time").number_or_null(findings.wall_time);
  json.key("stack_count").number(findings.summary.stacks).key("complete_stacks");
  json.number(findings.summary.ends[static_cast<std::size_t>(StackEnd::root)]);
  json.key("notes").begin_array();
  for (const std::string& note : findings.notes) json.string(printable(note));
  json.end_array();
}

void write_thread_times(JsonWriter& json, const std::vector<ThreadTimes>& threads) {
  json.key("threads").begin_array();
  for (const ThreadTimes& thread : threads) {
    json.begin_object().key("pid").number(thread.pid).key("tid").number(thread.tid);
    json.key("name").string(printable(thread.name));
    json.key("process").string(printable(thread.process));
    for (const auto& [key, time] :
         {std::pair("wall", thread.wall), std::pair("cpu", thread.cpu),
          std::pair("blocked", thread.blocked), std::pair("preempted", thread.preempted)}) {
      if (time) json.key(key).number(*time);
    }
    json.end_object();
  }
  json.end_array();
}

// Only a '<' can end a script element, or change where it ends. JSON has one only in a string.
void write_around(std::string_view data, const Sink& sink) {
  constexpr std::string_view gap = "{DATA}";
  const std::size_t at = page::frame.find(gap);
  Text text;
  text.add(page::frame.substr(0, at));
  for (std::size_t next = data.find('<'); next != std::string_view::npos; next = data.find('<')) {
    text.add(data.substr(0, next)).add("\\u003c");
    data.remove_prefix(next + 1);
  }
  sink(text.add(data).add(page::frame.substr(at + gap.size())).view());
}

}  // namespace

EmbeddedSource write_page(const Findings& findings, const Baseline* baseline,
                          const PageOptions& options, const Sink& sink) {
  Text data;
  JsonWriter json(data);
  page::Catalog catalog(baseline != nullptr ? FunctionNames()
                                            : FunctionNames(findings.stacks->places()));
  page::Listings listings(findings);
  std::vector<std::uint32_t> place_numbers;
  parallel_for(1 + listings.tasks(), options.threads, [&](std::size_t task, unsigned) {
    if (task != 0) {
      listings.run(task - 1);
      return;
    }
    write_overview(json.begin_object(), findings);
    write_thread_times(json, findings.threads);
    place_numbers = page::write_stacks(json, findings, catalog);
    if (baseline != nullptr) page::write_baseline(json, *baseline, catalog);
    page::write_types(json, findings.fields, catalog);
  });
  listings.write(json, place_numbers, catalog);
  catalog.write(json);
  const EmbeddedSource embedded = page::write_sources(json, catalog, options);
  json.end_object();
  write_around(data.view(), sink);
  return embedded;
}

}  // namespace dverg::profile
