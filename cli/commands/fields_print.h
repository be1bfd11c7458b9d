// The result of `dverg fields`, as text and as JSON Lines.
#pragma once

#include <cstddef>
#include <vector>

#include "base/text.h"
#include "dverg/fields.h"
#include "output.h"

namespace dverg::cli {

struct FieldsView {
  std::vector<std::size_t> types{};  // those that are shown, rising
  // They were asked for by name: nothing else is shown, and nothing of them is left out.
  bool is_chosen = false;
  Palette palette{};

  // Of the types that are not shown.
  Heat rest(const FieldProfile& profile) const {
    Heat heat;
    for (std::size_t index = types.size(); index < profile.types.size(); ++index)
      heat += profile.types[index].heat;
    return heat;
  }
};

void add_fields_text(Text& text, const FieldProfile& profile, const FieldsView& view);
void add_fields_json(Text& text, const FieldProfile& profile, const FieldsView& view);

}  // namespace dverg::cli
