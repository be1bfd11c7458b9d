#include "trace/recorder.h"

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "probe/argument.h"

namespace dverg::trace {
namespace {

using probe::Fetch;
using probe::Refusal;
using probe::split_address;
using variables::Term;
using Kind = Term::Kind;
namespace kernel_limits = probe::kernel_limits;

// Raw sources are numbered like registers, above those of any machine.
constexpr std::uint64_t first_raw = std::uint64_t{1} << 62;
// So that a block lies in at most two pages.
constexpr std::int64_t largest_block = 2048;
// Bytes between two that are wanted cost less than another fetch and its witnesses.
constexpr std::int64_t widest_gap = 48;
// On either side of a block without witnesses. It takes in the header that malloc writes.
constexpr std::int64_t margin = 32;
constexpr std::size_t name_size = std::string_view(" abcdef=").size();
// For the event's name, the tag and the last string.
constexpr std::size_t line_reserve = (2 * kernel_limits::event_name) + 80;

// "+8", "-0x10", "+u16", or nothing.
std::uint64_t parse_offset(std::string_view text) {
  const std::uint64_t size =
      probe::parse_unsigned(text.substr(std::min(text.find_first_not_of("+-u"), text.size())))
          .value_or(0);
  return text.starts_with('-') ? -size : size;
}

// For as many of the `left` bytes at this offset as one fetch takes. Whole words are quicker, and a
// number that another thread writes is not torn. But a word that cannot be read to its end is lost.
std::string type_for(std::int64_t offset, std::uint64_t left, bool is_bytewise) {
  if (is_bytewise)
    return format("x8[{}]", std::min<std::uint64_t>(left, kernel_limits::array_length));
  const std::uint64_t to_word = -static_cast<std::uint64_t>(offset) % 8;
  std::uint64_t size = std::min(left, to_word != 0 ? to_word : 8 * kernel_limits::array_length);
  if (size > 8) size -= size % 8;
  const std::uint64_t width = std::min<std::uint64_t>(8, size & -size);
  return size == width ? format("x{}", 8 * width) : format("x{}[{}]", 8 * width, size / width);
}

}  // namespace

std::string_view without_verb(std::string_view reason) {
  return reason.starts_with("is ") ? reason.substr(3) : reason;
}

Recorder::Recorder(KernelProbe& probe, InputProgram& program, Term frame, FindEntry find_entry)
    : probe_(&probe),
      program_(&program),
      writer_(*probe.target, probe.site),
      frame_(std::move(frame)),
      find_entry_(std::move(find_entry)) {
  const std::size_t head = line_reserve + probe.target->place(probe.site).size();
  line_left_ = kernel_limits::line - std::min(head, kernel_limits::line);
  probe.fetches.clear();
  program.is_user = probe.target->kind() == probe::Target::Kind::user;
}

std::string_view Recorder::keep(const Refusal& refusal) {
  const std::string_view reason = without_verb(refusal.what());
  const auto known = std::ranges::find(program_->reasons, reason);
  return known != program_->reasons.end() ? *known : program_->reasons.emplace_back(reason);
}

std::uint32_t Recorder::number(const Term& term) {
  try {
    return compile(term);
  } catch (const Refusal& refusal) {
    return add_constant(0, keep(refusal));
  }
}

std::uint32_t Recorder::add_constant(std::uint64_t number, std::string_view why) {
  const auto [entry, is_new] = constants_.try_emplace({number, why}, program_->numbers.size());
  if (is_new) program_->numbers.push_back({number, why});
  return entry->second;
}

std::uint32_t Recorder::add_step(const Step& step) {
  const auto [entry, is_new] =
      steps_.try_emplace({step.kind, step.op, step.size, step.left, step.right, step.number},
                         program_->numbers.size());
  if (is_new) {
    program_->numbers.emplace_back();
    program_->steps.emplace_back(step).result = entry->second;
  }
  return entry->second;
}

std::uint32_t Recorder::compile(const Term& term) {
  const auto size = static_cast<std::uint8_t>(term.size());
  switch (term.kind()) {
    case Kind::constant:
      return add_constant(term.number());
    case Kind::entry_register: {
      const std::uint32_t frame = compile(frame_);
      const EntrySource source = find_entry_(term.number());
      return add_step({.kind = Step::Kind::entry_value,
                       .left = frame,
                       .right = source.probe,
                       .number = source.position});
    }
    case Kind::load: {
      // The block and the offset in it are filled in at the end.
      Want want = locate(term.left(), size);
      want.index = static_cast<std::uint32_t>(program_->steps.size());
      const std::uint32_t result = add_step({.kind = Step::Kind::load,
                                             .size = size,
                                             .left = static_cast<std::uint32_t>(want.base),
                                             .number = static_cast<std::uint64_t>(want.begin)});
      if (program_->steps.size() > want.index) wants_.push_back(want);
      return result;
    }
    case Kind::operation:
    case Kind::other_sign:
      return add_step(
          {term.kind() == Kind::operation ? Step::Kind::operation : Step::Kind::other_sign,
           term.op(), size, 0, compile(term.left()), compile(term.right())});
    case Kind::choice:
      return add_step({.kind = Step::Kind::choice,
                       .left = compile(term.left()),
                       .right = number(term.right()),
                       .number = number(term.otherwise())});
    default:
      break;
  }
  if (term.kind() == Kind::module_address && program_->is_user) {
    return add_step(
        {.kind = Step::Kind::module_address, .number = term.number() - probe_->site.address});
  }

  const Fetch fetch{word(term), "x64"};
  auto known = words_.find(fetch.source);
  if (known == words_.end()) {
    if (!admit({&fetch, 1})) throw Refusal(no_room);
    known = words_.emplace(fetch.source, program_->size).first;
    probe_->fetches.push_back(fetch);
    program_->size += 8;
  }
  return add_step({.kind = Step::Kind::field, .left = known->second});
}

std::uint32_t Recorder::text(const variables::TextRequest& request) {
  const Term& address = request.address;
  const Raw* raw = raw_of(address);
  const bool is_short = raw != nullptr && raw->source == "$comm";
  const bool ends_at_nul = request.size == 0 && program_->avoids_strings && !is_short;
  const std::uint32_t size = ends_at_nul ? request.longest : request.size;
  const auto index = static_cast<std::uint32_t>(program_->texts.size());
  InputProgram::Text text{.size = size, .ends_at_nul = ends_at_nul};
  try {
    Want want = locate(address, size);
    text.base = bases_[want.base].number;
    if (size == 0) {
      string_texts_.emplace_back(index, memory(address));
    } else {
      want.index = index;
      want.is_text = true;
      want.is_bytewise = request.may_end_anywhere;
      const auto same = std::ranges::find_if(wants_, [&](const Want& other) {
        return other.is_text && other.base == want.base && other.begin == want.begin &&
               other.size == size && program_->texts[other.index].ends_at_nul == ends_at_nul;
      });
      if (same != wants_.end()) return same->index;
      wants_.push_back(want);
    }
  } catch (const Refusal& refusal) {
    text.why = keep(refusal);
  }
  program_->texts.push_back(text);
  return index;
}

Term Recorder::raw_number(std::string_view source) {
  if (source.find_first_of("+-@") == 0) return Term::load(raw_address(source), 8);
  if (source == "$retval" && !probe_->site.is_return)
    return Term::leaf(Kind::register_, probe_->target->registers().result);
  raws_.push_back({Raw::Kind::number, std::string(source)});
  return Term::leaf(Kind::register_, first_raw + raws_.size() - 1);
}

Term Recorder::raw_address(std::string_view source) {
  if (source.find_first_of("+-") == 0) {
    const std::size_t open = source.find('(');
    return raw_number(source.substr(open + 1, source.size() - open - 2))
        .plus(parse_offset(source.substr(0, open)));
  }
  if (const std::optional address = probe::parse_unsigned(source.substr(1)))
    return Term::constant(*address);
  const std::size_t sign = std::min(source.find_first_of("+-"), source.size());
  raws_.push_back({source.starts_with('@') ? Raw::Kind::symbol : Raw::Kind::verbatim,
                   std::string(source.substr(0, sign))});
  return Term::leaf(Kind::register_, first_raw + raws_.size() - 1)
      .plus(parse_offset(source.substr(sign)));
}

const Recorder::Raw* Recorder::raw_of(const Term& term) const {
  const bool is_raw = term.kind() == Kind::register_ && term.number() - first_raw < raws_.size();
  return is_raw ? &raws_[term.number() - first_raw] : nullptr;
}

std::string Recorder::word(const Term& term) const {
  if (const Raw* raw = raw_of(term)) return raw->source;
  if (term.kind() == Kind::load && term.size() == 8) return memory(term.left());
  if (term.kind() == Kind::entry_register)
    throw Refusal("is behind a pointer that is known only from the start of the call");
  if (term.kind() >= Kind::load)
    throw Refusal("is at a computed address, which a probe cannot read");
  const arch::ProbeRegisters& registers = probe_->target->registers();
  if (term.kind() == Kind::register_ && !why_no_result_.empty() &&
      (term.number() == registers.result || term.number() == registers.second_result))
    throw Refusal(why_no_result_);
  if (term.kind() == Kind::register_ && term.number() - registers.first_vector < 16)
    throw Refusal(
        format("is in {}{}", registers.vector_name, term.number() - registers.first_vector));
  return writer_.word(term);
}

std::string Recorder::memory(const Term& address) const {
  if (address.kind() == Kind::module_address || address.kind() == Kind::constant)
    return writer_.memory(address);
  const auto [base, offset] = split_address(address);
  const Raw* raw = raw_of(base);
  if (raw == nullptr || raw->kind == Raw::Kind::number) return probe::load_from(offset, word(base));
  return raw->kind == Raw::Kind::symbol ? format("{}{:+}", raw->source, offset) : raw->source;
}

// Throws `Refusal` if it cannot be fetched.
Recorder::Want Recorder::locate(const Term& address, std::uint32_t size) {
  // With the longest types that a block or its witnesses may have, at either end.
  const std::int64_t around = program_->avoids_strings && raw_of(address) == nullptr ? margin : 0;
  Fetch{memory(address.plus(-around)), "x64[64]"}.check_limits();
  if (size > 1) Fetch{memory(address.plus(size - 1 + around)), "x64[64]"}.check_limits();

  auto [term, offset] = split_address(address);
  if (term.kind() == Kind::module_address || term.kind() == Kind::constant) {
    offset = static_cast<std::int64_t>(term.number() % largest_block);
    term = Term::leaf(term.kind(), term.number() - offset);
  }
  auto base = std::ranges::find(bases_, term, &Base::term);
  if (base == bases_.end()) {
    const Raw* raw = raw_of(term);
    const bool is_hidden = raw != nullptr
                               ? raw->kind != Raw::Kind::number
                               : term.kind() == Kind::module_address && !program_->is_user;
    const std::uint32_t number = is_hidden ? no_index : compile(term);
    base = bases_.insert(bases_.end(), {term, number});
  }
  return {static_cast<std::size_t>(base - bases_.begin()), offset, size, 0};
}

// A uprobe waits for pages to come in, so the function's frame and the file's own data need no
// witnesses.
bool Recorder::is_always_there(const Term& base, std::int64_t begin, std::int64_t end) const {
  if (!program_->is_user) return false;
  if (base.kind() == Kind::module_address) {
    return std::ranges::any_of(
        probe_->target->module().binary().sections(), [&](const elf::Section& section) {
          return section.is_loaded() && section.holds(base.number() + begin) &&
                 section.holds(base.number() + end - 1);
        });
  }
  const auto [frame, top] = split_address(frame_);
  constexpr std::int64_t near = 4096;
  return base.kind() == Kind::register_ && base == frame && end <= top && begin >= -near;
}

bool Recorder::admit(std::span<const Fetch> fetches) {
  std::size_t bytes = 0;
  std::size_t line = 0;
  bool are_short = true;
  for (const Fetch& fetch : fetches) {
    bytes += fetch.field_bytes();
    line += name_size + fetch.text().size();
    are_short &= fetch.text().size() <= kernel_limits::argument_text;
  }
  if (!are_short || fetches.size() > fetches_left_ || bytes > bytes_left_ || line > line_left_) {
    has_fitted_ = false;
    return false;
  }
  fetches_left_ -= fetches.size();
  bytes_left_ -= bytes;
  line_left_ -= line;
  return true;
}

void Recorder::add_block(std::span<const Want> wants, std::int64_t end) {
  const Base& base = bases_[wants.front().base];
  std::int64_t begin = wants.front().begin;
  const bool is_there = is_always_there(base.term, begin, end);
  if (!is_there && program_->avoids_strings) {
    begin -= margin;
    end += margin;
  }
  const auto source = [&](std::int64_t offset) { return memory(base.term.plus(offset)); };
  const auto index = static_cast<std::uint32_t>(program_->blocks.size());
  InputProgram::Block& block = program_->blocks.emplace_back(
      InputProgram::Block{.size = static_cast<std::uint32_t>(end - begin),
                          .base = base.number,
                          .offset = begin,
                          .is_always_there = is_there});
  for (const Want& want : wants) {
    const auto start = static_cast<std::uint32_t>(want.begin - begin);
    if (want.is_text) {
      program_->texts[want.index].block = index;
      program_->texts[want.index].start = start;
    } else {
      program_->steps[want.index].left = index;
      program_->steps[want.index].right = start;
    }
  }

  const bool is_bytewise = std::ranges::any_of(wants, &Want::is_bytewise);
  std::vector<Fetch> fetches;
  for (std::int64_t at = begin; at < end;) {
    fetches.push_back({source(at), type_for(at, end - at, is_bytewise)});
    at += static_cast<std::int64_t>(fetches.back().field_bytes());
  }
  const std::size_t numbers = fetches.size();
  // To a uprobe, bytes that are not zero prove their own page. So one witness does for one value:
  // a number's top byte is often zero, and two within a text would each record the rest of it.
  const bool needs_witness = !is_there && !program_->avoids_strings;
  const bool needs_both = !program_->is_user || base.number == no_index || wants.size() > 1;
  const bool has_first = needs_witness && (needs_both || wants.front().is_text);
  const bool has_last = needs_witness && (needs_both || !wants.front().is_text);
  if (has_first) fetches.push_back({source(begin), "string"});
  if (has_last) fetches.push_back({source(end - 1), "string"});
  if (!admit(fetches)) return;

  block.field = program_->size;
  program_->size += block.size;
  probe_->fetches.insert(probe_->fetches.end(), fetches.begin(),
                         fetches.begin() + static_cast<std::ptrdiff_t>(numbers));
  // A block knows its witnesses by their number, until `add_strings` places them.
  const auto add_witness = [&](std::int64_t offset) {
    witnesses_.push_back(source(offset));
    return static_cast<std::uint32_t>(witnesses_.size() - 1);
  };
  if (has_first) block.first_witness = add_witness(begin);
  if (has_last) block.last_witness = add_witness(end - 1);
}

void Recorder::add_blocks() {
  std::ranges::stable_sort(wants_, {},
                           [](const Want& want) { return std::pair(want.base, want.begin); });
  for (std::span<const Want> left = wants_; !left.empty();) {
    const Want& first = left.front();
    std::int64_t end = first.begin + first.size;
    std::size_t count = 1;
    for (; count < left.size(); ++count) {
      const Want& next = left[count];
      if (next.base != first.base || next.begin > end + widest_gap ||
          next.begin + next.size - first.begin > largest_block) {
        break;
      }
      end = std::max(end, next.begin + next.size);
    }
    add_block(left.first(count), end);
    left = left.subspan(count);
  }
}

// Those that are shown come first, so that a long witness does not take their room.
void Recorder::add_strings() {
  program_->first_string = program_->size;
  std::map<std::string, std::uint32_t> fields;
  const auto place = [&](const std::string& source) {
    probe_->fetches.push_back({source, "string"});
    return std::exchange(program_->size, program_->size + 4);
  };
  for (const auto& [index, source] : string_texts_) {
    const auto [entry, is_new] = fields.try_emplace(source, no_index);
    const Fetch fetch{source, "string"};
    if (is_new && admit({&fetch, 1})) entry->second = place(source);
    program_->texts[index].field = entry->second;
    program_->texts[index].why = no_room;
  }
  const std::uint32_t first_witness = program_->size;
  for (const std::string& source : witnesses_) place(source);
  for (InputProgram::Block& block : program_->blocks) {
    for (std::uint32_t* witness : {&block.first_witness, &block.last_witness}) {
      if (*witness != no_index) *witness = first_witness + (4 * *witness);
    }
  }
  if (program_->size != program_->first_string) place("$comm");
}

bool Recorder::finish() {
  add_blocks();
  add_strings();
  return has_fitted_;
}

}  // namespace dverg::trace
