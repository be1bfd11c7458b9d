#include "trace/inputs.h"

#include <algorithm>

#include "base/text.h"

namespace dverg::trace {
namespace {

using variables::Reading;
using variables::Term;
using variables::TextReading;

constexpr std::uint64_t smallest_page = 4096;
constexpr std::uint32_t string_field = 4;

bool has_set_bits(Bytes bytes) {
  return any_byte(as_text(bytes), [](auto byte) { return byte != 0; });
}

std::uint64_t load_number(const std::uint8_t* from, unsigned size) {
  if (size == 8) return load<std::uint64_t>(from);
  if (size == 4) return load<std::uint32_t>(from);
  std::uint64_t number = 0;
  while (size-- > 0) number = (number << 8) | from[size];
  return number;
}

}  // namespace

InputReader::InputReader(const InputProgram& program)
    : program_(&program),
      numbers_(program.numbers),
      texts_(program.texts.size()),
      extents_(program.blocks.size()) {}

void InputReader::read(const HitRecord& record, const EntryValues& entry_values) {
  if (record.record.size() < std::uint64_t{record.first_field} + program_->size)
    throw Error(ErrorCode::truncated, "a probe's record is shorter than its fields");
  record_ = &record;
  fields_ = record.record.data() + record.first_field;

  // The kernel sums the lengths of the strings, leaves out any that is too long, and then copies
  // them in turn until that room is used up. It does not tell that it cut one.
  cut_string_ = no_index;
  if (program_->first_string != program_->size &&
      string_at(program_->size - string_field).empty()) {
    cut_string_ = program_->size - string_field;
    while (cut_string_ > program_->first_string && string_at(cut_string_).empty())
      cut_string_ -= string_field;
  }

  for (Extent& extent : extents_) extent.is_checked = false;
  for (const InputProgram::Step& step : program_->steps)
    numbers_[step.result] = run(step, entry_values);
  for (std::size_t index = 0; index < texts_.size(); ++index)
    texts_[index] = read_text(program_->texts[index]);
}

inline Reading InputReader::run(const InputProgram::Step& step, const EntryValues& entry_values) {
  using Kind = InputProgram::Step::Kind;
  if (step.kind == Kind::field) return {load<std::uint64_t>(fields_ + step.left)};
  if (step.kind == Kind::module_address) return {record_->instruction + step.number};
  if (step.kind == Kind::load) {
    const Extent& extent = extent_of(step.left);
    if (step.right < extent.begin || step.right + step.size > extent.end) return {0, extent.why};
    return {load_number(fields_ + program_->blocks[step.left].field + step.right, step.size)};
  }

  const Reading& left = numbers_[step.left];
  if (!left.why.empty()) return left;
  if (step.kind == Kind::choice) return numbers_[left.number != 0 ? step.right : step.number];
  if (step.kind == Kind::entry_value) {
    const std::span values = entry_values.find(*record_, step.right, left.number);
    if (values.empty()) return {0, "known only from the start of the call, which was not seen"};
    return {values[step.number]};
  }
  const Reading& right = numbers_[step.right];
  if (!right.why.empty()) return right;
  const std::optional result = variables::apply(
      step.kind == Kind::operation ? Term::Kind::operation : Term::Kind::other_sign, step.op,
      left.number, right.number, step.size);
  return result ? Reading{*result} : Reading{0, "a division by zero"};
}

const InputReader::Extent& InputReader::extent_of(std::uint32_t block) {
  Extent& extent = extents_[block];
  if (!extent.is_checked) extent = check(program_->blocks[block]);
  extent.is_checked = true;
  return extent;
}

InputReader::Extent InputReader::check(const InputProgram::Block& block) const {
  if (block.field == no_index) return {.why = no_room};
  if (block.is_always_there) return {0, block.size};
  const std::uint32_t witness =
      block.last_witness != no_index ? block.last_witness : block.first_witness;
  if (block.base != no_index && !numbers_[block.base].why.empty())
    return {.why = numbers_[block.base].why};
  const bool has_first = !string_at(block.first_witness).empty();
  const bool has_last = !string_at(block.last_witness).empty();
  if (!program_->is_user || block.base == no_index) {
    if (has_first && has_last) return {0, block.size};
    return {.why = why_unread(block.base, witness)};
  }

  // The way to it is sound, so a byte is either the program's or zero, and any other proves its
  // page. That matters, as a witness also fails if it runs on into the next page.
  const Bytes bytes(fields_ + block.field, block.size);
  const std::uint64_t base = numbers_[block.base].number;
  // A uprobe takes one such address to mean `$comm`, and no program can read any.
  if (base + block.offset >= -smallest_page) return {.why = why_unread(block.base, 0)};
  const auto edge = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(block.size, smallest_page - ((base + block.offset) % smallest_page)));
  const bool is_one_page = edge == block.size;
  const bool is_low_read =
      has_first || (has_last && is_one_page) || has_set_bits(bytes.first(edge));
  const bool is_high_read =
      is_one_page ? is_low_read : has_last || has_set_bits(bytes.subspan(edge));
  if (is_low_read && is_high_read) return {0, block.size};

  // A word that straddles the edge may be lost in part or whole.
  Extent extent{.why = why_unread(block.base, witness)};
  if (is_high_read) {
    extent.begin = edge + static_cast<std::uint32_t>(base % 8);
    extent.end = block.size;
  } else if (is_low_read) {
    const std::uint32_t sure = edge - std::min(edge, static_cast<std::uint32_t>(-base % 8));
    extent.end = edge;
    while (extent.end > sure && bytes[extent.end - 1] == 0) --extent.end;
  }
  return extent;
}

TextReading InputReader::read_text(const InputProgram::Text& text) {
  if (text.block != no_index) {
    const Extent& extent = extent_of(text.block);
    if (text.start < extent.begin || text.start >= extent.end) return {{}, extent.why};
    const std::uint32_t size = std::min(text.size, extent.end - text.start);
    const std::string_view bytes =
        as_text({fields_ + program_->blocks[text.block].field + text.start, size});
    if (text.ends_at_nul) {
      const std::size_t end = bytes.find('\0');
      return {bytes.substr(0, end), end == std::string_view::npos ? no_room : std::string_view()};
    }
    // A witness that starts with the text may have caught more of it.
    const std::string_view run = string_at(program_->blocks[text.block].first_witness);
    if (text.start == 0 && run.size() > text.size + 1)
      return {run.substr(0, std::min(run.find('\0'), run.size() - 1))};
    return {bytes, size < text.size ? extent.why : std::string_view()};
  }
  if (text.field == no_index) return {{}, text.why};
  // If a load on the way fails, recent kernels leave a length, and old bytes.
  if (text.base != no_index && !numbers_[text.base].why.empty())
    return {{}, numbers_[text.base].why};
  const std::string_view bytes = string_at(text.field);
  if (bytes.empty()) return {{}, why_unread(text.base, text.field)};
  return {bytes.substr(0, std::min(bytes.find('\0'), bytes.size() - 1)),
          text.field == cut_string_ ? no_room : std::string_view()};
}

// With its NUL. Empty if it could not be read.
std::string_view InputReader::string_at(std::uint32_t field) const {
  if (field == no_index) return {};
  const auto place = load<std::uint32_t>(fields_ + field);
  const std::uint32_t offset = place & 0xffff;
  const std::uint32_t size = place >> 16;
  if (offset + size > record_->record.size()) return {};
  const std::string_view bytes = as_text(record_->record.subspan(offset, size));
  // The kprobes of Linux 6.1 to 6.4 record this text in place of a failure.
  if (!program_->is_user && bytes.substr(0, bytes.find('\0')) == "(fault)") return {};
  return bytes;
}

std::string_view InputReader::why_unread(std::uint32_t base, std::uint32_t field) const {
  if (base != no_index && !numbers_[base].why.empty()) return numbers_[base].why;
  if (base != no_index && numbers_[base].number == 0) return "behind a null pointer";
  if (program_->avoids_strings) return "zero, or in unreadable memory";
  return field >= cut_string_ ? no_room : "in unreadable memory";
}

}  // namespace dverg::trace
