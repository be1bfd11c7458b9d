#include "btf/names.h"

#include "base/format.h"
#include "base/limits.h"
#include "base/text.h"
#include "types/c_names.h"

namespace dverg::btf {
namespace {

// FNV-1a, as the result must be the same in every run.
std::uint32_t fingerprint(std::string_view text) {
  std::uint32_t hash = 0x811c'9dc5;
  for (const char byte : text) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100'0193;
  return hash;
}

}  // namespace

bool is_valid_name(std::string_view text, bool with_dots) {
  if (text.empty() || text.size() > longest_name || (text[0] >= '0' && text[0] <= '9'))
    return false;
  const std::uint8_t other = with_dots ? '.' : '_';
  return !any_byte(text, [other](auto byte) {
    return (((byte | 0x20) < 'a') | ((byte | 0x20) > 'z')) & ((byte < '0') | (byte > '9')) &
           (byte != '_') & (byte != other);
  });
}

Word Names::learn(types::Name name) {
  const Word id = table_->use(is_valid_name(name.view()) ? name : rewrite(name.view()));
  if (name.id() >= known_.size()) known_.resize((std::size_t{table_->pool().size()} * 5 / 4) + 1);
  return known_[name.id()] = id;
}

// A name that is shortened, or that another has become already, ends in a hash of what it was.
types::Name Names::rewrite(std::string_view text) {
  ++(*report_)["names that BTF forbids were rewritten"];
  std::string result = types::c::to_identifier(text);
  if (result.size() > limits::c_made_identifier ||
      !table_->name(table_->pool().find(result).id()).empty()) {
    result = format("{}_{:08x}", result.substr(0, longest_name - 9), fingerprint(text));
  }
  return table_->pool().intern(result);
}

}  // namespace dverg::btf
