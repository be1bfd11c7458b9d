#include "dverg/c/symbolize.h"

#include "capi/handles.h"

using namespace dverg;
using namespace dverg::capi;

struct dverg_locations {
  Locations answers;
};

namespace {

static_assert(is_twin(DVERG_NAMES_BARE, NameStyle::bare));

SymbolizeOptions to_options(const dverg_symbolize_options& given) {
  check_flags(given.flags, DVERG_SYMBOLIZE_ALIASES);
  return {.names = choice(given.names, NameStyle::bare, "names"),
          .inlines = (given.flags & DVERG_SYMBOLIZE_NO_INLINES) == 0,
          .lines = (given.flags & DVERG_SYMBOLIZE_NO_LINES) == 0,
          .return_addresses = (given.flags & DVERG_SYMBOLIZE_RETURN_ADDRESSES) != 0,
          .declarations = (given.flags & DVERG_SYMBOLIZE_DECLARATIONS) != 0,
          .aliases = (given.flags & DVERG_SYMBOLIZE_ALIASES) != 0};
}

const Location& answer_at(const dverg_locations* locations, std::size_t index) {
  const Locations& answers = required(locations, "locations").answers;
  if (index >= answers.size()) refuse_number("index", index);
  return answers[index];
}

std::size_t copy_frames(const Locations& answers, dverg_cursor& cursor, Slots<dverg_frame> slots,
                        std::size_t capacity) {
  auto [index, depth] = cursor;
  std::size_t count = 0;
  for (; index < answers.size(); ++index, depth = 0) {
    const std::span frames = answers[index].frames;
    for (; depth < frames.size() && count < capacity; ++depth) {
      const Frame& frame = frames[depth];
      slots.put(count++,
                {borrow(frame.function), borrow(frame.file), borrow(frame.declaration_file),
                 frame.line, frame.column, frame.discriminator, frame.declaration_line,
                 static_cast<std::uint32_t>(index), frame.inlined});
    }
    if (depth < frames.size()) break;
  }
  cursor = {index, depth};
  return count;
}

}  // namespace

dverg_error* dverg_symbolize(const dverg_module* module, const uint64_t* addresses, size_t count,
                             const dverg_symbolize_options* options, size_t options_size,
                             dverg_locations** locations) {
  return guarded([&] {
    auto& answers = output(locations, "locations");
    answers = new dverg_locations{
        required(module, "module")
            .symbolizer.symbolize(items(addresses, count, "addresses"),
                                  to_options(read_struct(options, options_size)))};
  });
}

void dverg_locations_free(dverg_locations* locations) { delete locations; }

dverg_error* dverg_locations_frames(const dverg_locations* locations, dverg_cursor* cursor,
                                    dverg_frame* frames, size_t frame_size, size_t capacity,
                                    size_t* count) {
  return guarded([&] {
    auto& copied = output(count, "count");
    copied = copy_frames(required(locations, "locations").answers, required(cursor, "cursor"),
                         {items(frames, capacity, "frames").data(), frame_size}, capacity);
  });
}

dverg_error* dverg_locations_get(const dverg_locations* locations, size_t index,
                                 dverg_location* location, size_t location_size) {
  return guarded([&] {
    const Location& answer = answer_at(locations, index);
    Slots(&required(location, "location"), location_size)
        .put(0, {borrow(answer.symbol.name), answer.symbol.address, answer.symbol.size,
                 answer.function_address, answer.frames.size(), answer.aliases.size()});
  });
}

dverg_error* dverg_locations_alias(const dverg_locations* locations, size_t index, size_t alias,
                                   dverg_string* name) {
  return guarded([&] {
    const std::span aliases = answer_at(locations, index).aliases;
    if (alias >= aliases.size()) refuse_number("alias", alias);
    required(name, "name") = borrow(aliases[alias]);
  });
}
