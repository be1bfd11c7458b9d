#include "base/json.h"
#include "profile/spelling.h"
#include "profile/streaming.h"

namespace dverg::profile {
namespace {

// A line for each frame: its object, left open for what differs from stack to stack.
void add_place(Text& text, const Place& place) {
  for (const Frame& frame : frames_or_blank(place)) {
    JsonWriter json(text);
    json.begin_object();
    json.key("function").string_or_null(frame.function);
    json.key("file").string_or_null(frame.file);
    json.key("line").number_or_null(frame.line);
    json.key("column").number_or_null(frame.column);
    json.key("inlined").boolean(frame.inlined);
    json.key("module").string_or_null(place.module);
    json.key("file_address");
    place.file_address ? json.hex(*place.file_address) : json.null();
    json.end_line();
  }
}

class Formatter {
 public:
  static constexpr bool shows_lines = true;

  explicit Formatter(const capture::SourceInfo&) {}

  void add(Text& text, const Stack& stack) {
    JsonWriter json(text);
    json.begin_object();
    json.key("pid").number(stack.pid);
    json.key("tid").number(stack.tid);
    json.key("thread").string_or_null(stack.thread);
    json.key("time");
    stack.time ? json.number(*stack.time) : json.null();
    json.key("cpu");
    stack.cpu ? json.number(*stack.cpu) : json.null();
    json.key("event").string_or_null(stack.event);
    json.key("weight").number(stack.weight);
    json.key("end").string(name(stack.end));
    json.key("frames").begin_array();
    for (std::size_t index = 0; index < stack.frames.size(); ++index) {
      add_frames(text, stack.frames[index], as_place(stack.places[index]));
    }
    if (!stack.frames.empty()) text.truncate(text.size() - 1);  // the last comma
    json.end_array().end_object().end_line();
  }

 private:
  void add_frames(Text& text, const StackFrame& frame, const Place& place) {
    std::string_view lines = places_.get(place.id, [&](Text& to) { add_place(to, place); });
    for (std::size_t left = frames_or_blank(place).size(); left != 0; --left) {
      const std::size_t size = left == 1 ? lines.size() - 1 : lines.find('\n');
      text.add(lines.substr(0, size)).add(R"(,"address":")").hex(frame.address);
      text.add(R"(","origin":")").add(name(frame.origin)).add(R"("},)");
      lines.remove_prefix(size + 1);
    }
  }

  TextCache places_;
};

}  // namespace

void write_json_lines(Pipeline& pipeline, const Sink& sink) {
  write_in_order<Formatter>(pipeline, sink);
}

}  // namespace dverg::profile
