// The results of `dverg layout`, as text and as JSON Lines.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/text.h"
#include "dverg/layout.h"
#include "output.h"

namespace dverg::cli {

struct LayoutStyle {
  Palette palette{};
  std::uint64_t cache_line = 64;
  bool lacks_attributes = false;  // the format does not record alignment attributes
};

struct LayoutAnswer {
  Layout layout;
  std::optional<Reordering> reordering{};
};

void add_layout_text(Text& text, const LayoutAnswer& answer, const LayoutStyle& style);
void add_waste_text(Text& text, std::span<const Waste> list, const LayoutStyle& style);
void add_change_text(Text& text, const TypeChange& change, const LayoutStyle& style);

void add_layout_json(Text& text, const LayoutAnswer& answer, const LayoutStyle& style);
void add_waste_json(Text& text, const Waste& waste, const Layout& layout, const LayoutStyle& style);
void add_change_json(Text& text, const TypeChange& change);

// If the type starts at the start of one.
inline std::uint64_t cache_lines(std::uint64_t size, const LayoutStyle& style) {
  return (size / style.cache_line) + (size % style.cache_line != 0 ? 1 : 0);
}

}  // namespace dverg::cli
