#include "base/json.h"
#include "profile/crash_report.h"
#include "profile/frame_lists.h"
#include "profile/streaming.h"

namespace dverg::profile {
namespace {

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
    if (stack.crash != nullptr) add_crash(json.key("crash"), *stack.crash);
    frames_.add(text.add(','), stack);
    text.add("}\n");
  }

 private:
  JsonFrames frames_;
};

}  // namespace

void write_json_lines(Pipeline& pipeline, const Sink& sink) {
  write_in_order<Formatter>(pipeline, sink);
}

}  // namespace dverg::profile
