// Hits and counts as text and as JSON Lines.

#include "base/json.h"
#include "base/spelling.h"
#include "trace/probe_program.h"
#include "variables/value_text.h"

namespace dverg::trace {

void print_once(HitSource& source) {
  Text text;
  text.name(source.event);
  if (!source.file.empty()) {
    const std::string_view file = source.file;
    text.add(" (").name(base_name(file)).add(':').decimal(source.line).add(')');
  }
  source.text = text.view();

  text.clear();
  JsonWriter json(text);
  json.begin_object().key("event").string(source.event);
  json.key("function").string_or_null(source.function);
  json.key("file").string_or_null(source.file).key("line").number_or_null(source.line);
  source.json = text.view();
}

void write_text(Text& text, const Hit& hit) {
  constexpr std::uint64_t million = 1'000'000;
  const std::uint64_t microseconds = hit.time / 1000;
  text.decimal(microseconds / million);
  // The leading 1 keeps the zeros, and becomes the point.
  char* const point = text.reserve(7);
  text.commit(std::to_chars(point, point + 7, million + (microseconds % million)).ptr);
  *point = '.';
  text.add(' ').decimal(hit.tid).add(' ').add(hit.source->text);
  for (const Value& value : hit.values)
    variables::write_text(text.add(' ').name(value.name).add('='), value);
  text.add('\n');
}

void write_open_json(Text& text, const Hit& hit) {
  text.add(hit.source->json).add(",\"pid\":").decimal(hit.pid).add(",\"tid\":").decimal(hit.tid);
  variables::write_json_values(text.add(",\"time\":").decimal(hit.time).add(','), hit.values);
}

void write_counts(Text& text, std::span<const Count> counts, bool as_json) {
  const std::size_t width = counts.empty() ? 0 : std::to_string(counts.front().hits).size();
  for (const Count& count : counts) {
    if (as_json) {
      text.add("{\"value\":").add(count.json).add(",\"count\":").decimal(count.hits);
      JsonWriter(text.add(",\"text\":")).string(count.text);
      text.add("}\n");
    } else {
      const std::string hits = std::to_string(count.hits);
      text.repeat(' ', width - std::min(width, hits.size())).add(hits).add("  ");
      text.add(count.text).add('\n');
    }
  }
}

}  // namespace dverg::trace
