#include "commands/llvm_replies.h"

#include "frame_text.h"
#include "words.h"

namespace dverg::cli {
namespace {

// A frame, with the names that the format shows.
struct ShownFrame {
  Frame frame;
  std::uint64_t function_address = 0;
  bool first = false;
};

template <typename Visit>
void for_each_frame(const Location& location, const LlvmFormat& format, Visit visit) {
  const std::span<const Frame> frames = frames_or_blank(location);
  for (const Frame& frame : format.inlines ? frames : frames.first(1)) {
    ShownFrame shown{.frame = frame, .first = &frame == frames.data()};
    shown.frame.function = format.functions ? function_or_symbol(frame, location) : "";
    if (format.base_names) {
      shown.frame.file = base_name(frame.file);
      shown.frame.declaration_file = base_name(frame.declaration_file);
    }
    if (!frame.inlined) {
      shown.function_address =
          location.function_address != 0 ? location.function_address : location.symbol.address;
    }
    visit(shown);
  }
}

template <typename Visit>
void for_each_frame(const LlvmReply& reply, const LlvmFormat& format, Visit visit) {
  if (reply.count == 0) for_each_frame(AddressBatch::unknown, format, visit);
  for (std::size_t index = reply.first; index < reply.first + reply.count; ++index) {
    for_each_frame(reply.batch->location(index), format, visit);
  }
}

void add_verbose_source(Text& text, const ShownFrame& shown) {
  const Frame& frame = shown.frame;
  text.add("  Filename: ").name(or_unknown(frame.file));
  if (frame.declaration_line != 0) {
    text.add("\n  Function start filename: ").name(or_unknown(frame.declaration_file));
    text.add("\n  Function start line: ").decimal(frame.declaration_line);
  }
  if (shown.function_address != 0) {
    text.add("\n  Function start address: ").hex(shown.function_address);
  }
  text.add("\n  Line: ").decimal(frame.line).add("\n  Column: ").decimal(frame.column);
  if (frame.discriminator != 0) text.add("\n  Discriminator: ").decimal(frame.discriminator);
}

void add_plain_frame(Text& text, const ShownFrame& shown, const LlvmFormat& format) {
  const Frame& frame = shown.frame;
  if (format.functions) {
    if (format.pretty && !shown.first) text.add(" (inlined by) ");
    text.name(or_unknown(frame.function)).add(format.pretty ? " at " : "\n");
  }
  if (format.verbose) {
    add_verbose_source(text, shown);
  } else {
    text.name(or_unknown(frame.file)).add(':').decimal(frame.line);
    if (format.style == LlvmStyle::gnu) {
      add_discriminator(text, frame);
    } else {
      text.add(':').decimal(frame.column);
    }
  }
  text.add('\n');
}

void add_plain_data(Text& text, const LlvmReply& reply) {
  text.name(or_unknown(reply.variable.name)).add('\n');
  text.decimal(reply.variable.address).add(' ').decimal(reply.variable.size).add('\n');
  if (reply.declaration.file.empty()) {
    text.add("??:?\n");
  } else {
    text.name(reply.declaration.file).add(':').decimal(reply.declaration.line).add('\n');
  }
}

void add_json_frames(JsonWriter& json, const LlvmReply& reply, const LlvmFormat& format) {
  for_each_frame(reply, format, [&](const ShownFrame& shown) {
    const Frame& frame = shown.frame;
    json.begin_object();
    json.key("Column").number(frame.column);
    json.key("Discriminator").number(frame.discriminator);
    json.key("FileName").string(frame.file);
    json.key("FunctionName").string(frame.function);
    json.key("Line").number(frame.line);
    json.key("StartAddress");
    shown.function_address != 0 ? json.hex(shown.function_address) : json.string("");
    json.key("StartFileName").string(frame.declaration_file);
    json.key("StartLine").number(frame.declaration_line);
    json.end_object();
  });
}

}  // namespace

void add_plain_reply(Text& text, const LlvmReply& reply, const LlvmFormat& format) {
  if (format.addresses && reply.address) text.hex(*reply.address).add(format.pretty ? ": " : "\n");
  switch (reply.verb) {
    case LlvmVerb::code:
      for_each_frame(reply, format,
                     [&](const ShownFrame& shown) { add_plain_frame(text, shown, format); });
      break;
    case LlvmVerb::data:
      add_plain_data(text, reply);
      break;
    case LlvmVerb::frame:
      text.add("??\n");  // no local variables
      break;
  }
  if (format.style == LlvmStyle::llvm) text.add('\n');
}

// The keys are in alphabetical order, as LLVM has them.
void add_json_reply(JsonWriter json, const LlvmReply& reply, const LlvmFormat& format) {
  const bool by_name = !reply.symbol_name.empty();
  const bool has_frames = reply.verb == LlvmVerb::code && reply.error.empty();
  json.begin_object();
  if (reply.address) json.key("Address").hex(*reply.address);
  if (!reply.error.empty()) {
    json.key("Error").begin_object().key("Message").string(reply.error).end_object();
  } else if (reply.verb == LlvmVerb::data) {
    json.key("Data").begin_object().key("Name").string(reply.variable.name);
    json.key("Size").hex(reply.variable.size).key("Start").hex(reply.variable.address).end_object();
  } else if (reply.verb == LlvmVerb::frame) {
    json.key("Frame").begin_array().end_array();
  } else if (by_name) {
    json.key("Loc").begin_array();
    if (reply.count != 0) add_json_frames(json, reply, format);
    json.end_array();
  }
  json.key("ModuleName").string(reply.module_name);
  if (by_name) {
    json.key("SymName").string(reply.symbol_name);
  } else if (has_frames) {
    add_json_frames(json.key("Symbol").begin_array(), reply, format);
    json.end_array();
  }
  json.end_object();
}

}  // namespace dverg::cli
