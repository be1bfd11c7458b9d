// How `accesses` writes its answers.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "dverg/accesses.h"
#include "dverg/symbolizer.h"
#include "output.h"

namespace dverg::cli {

// For one thread. It borrows what it is given.
class AccessPrinter {
 public:
  struct Style {
    bool json = false;
    Palette palette{};
    std::vector<std::string> source_folders{};
  };

  AccessPrinter(const Accesses& accesses, const Symbolizer& symbolizer, const Style& style)
      : accesses_(&accesses), symbolizer_(&symbolizer), style_(&style) {}

  // One line. With a location, it also has the source line, and in JSON the instruction.
  void add_access(Text& text, const Access& access, std::string_view function,
                  const Location* location) const;
  void add_answer(Text& text, std::uint64_t address, const AddressAccesses& answer,
                  const Location& location) const;
  // In JSON, only the accesses.
  void add_disassembly(Text& text, const AccessListing& listing);
  void add_totals(Text& text, const AccessTotals& totals) const;

 private:
  void add_json(Text& text, const Access& access, std::string_view evidence,
                std::string_view function, const Location* location) const;
  void add_place(Text& text, std::string_view function, const Location* location) const;
  void add_source_line(Text& text, const Location& location);

  const Accesses* accesses_;
  const Symbolizer* symbolizer_;
  const Style* style_;
  std::map<std::string, std::vector<std::string>, std::less<>> sources_;
};

}  // namespace dverg::cli
