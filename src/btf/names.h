// The kernel takes only C identifiers as names. Others are rewritten: "std::vector<int>" becomes
// "std__vector_int".
#pragma once

#include <string_view>
#include <vector>

#include "btf/table.h"

namespace dverg::btf {

// Older kernels allow dots only in the names of variables and sections.
bool is_valid_name(std::string_view text, bool with_dots = false);

// Each returns the id of the name to write.
class Names {
 public:
  Names(Table& table, types::LoweringReport& report) : table_(&table), report_(&report) {}

  Word optional(types::Name name) { return name.empty() ? 0 : required(name); }
  Word required(types::Name name) {
    return name.id() < known_.size() && known_[name.id()] != 0 ? known_[name.id()] : learn(name);
  }
  // Also of a section.
  Word of_variable(types::Name name) {
    return is_valid_name(name.view(), true) ? table_->use(name) : required(name);
  }

 private:
  Word learn(types::Name name);
  types::Name rewrite(std::string_view text);

  Table* table_;
  types::LoweringReport* report_;
  std::vector<Word> known_;  // by the id of a name
};

}  // namespace dverg::btf
