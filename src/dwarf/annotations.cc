#include "dwarf/annotations.h"

#include "base/limits.h"

namespace dverg::dwarf {

void for_each_annotation(const Entry& entry, Value chain, std::string_view kind,
                         const std::function<void(std::string_view text)>& visit) {
  const auto take = [&](const Entry& annotation) {
    const auto [name, text] = annotation.values<At::name, At::const_value>();
    if (name && text && annotation.unit().string(name) == kind)
      visit(annotation.unit().string(text));
  };
  for_each_child(entry, [&](const Entry& child) {
    if (child.tag() == Tag::LLVM_annotation) take(child);
  });
  const Unit* unit = &entry.unit();
  for (unsigned step = 0; chain; ++step) {
    if (step == limits::type_depth) entry.fail(ErrorCode::limit, "too many annotations");
    const std::optional<Entry> link = unit->reference(chain);
    if (!link) return;
    take(*link);
    unit = &link->unit();
    chain = link->value(At::GNU_annotation);
  }
}

}  // namespace dverg::dwarf
