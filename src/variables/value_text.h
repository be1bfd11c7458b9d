// Values as text and as JSON.
#pragma once

#include "base/text.h"
#include "dverg/value.h"

namespace dverg::variables {

// `-3`, `"tea"`, `{x=1, tag=<optimized out>}`, `[1, 2, ...]`. It is one line, whatever the bytes.
void write_text(Text& text, const Value& value);

// An unavailable value is null.
void write_json(Text& text, const Value& value);
// `"values":{...}`. If they have any, then also `"unavailable":{PATH:WHY}` for the nulls and
// `"cut":[PATH]` for what goes on.
void write_json_values(Text& text, ValueList values);

}  // namespace dverg::variables
