#include <algorithm>

#include "base/format.h"
#include "btf/table.h"
#include "types/string_table.h"

namespace dverg::btf {
namespace {

bool needs_a_user(const Table& table, Id id) {
  const Code code = table[id].code();
  return table.is_forward(id) || code == Code::ptr || code == Code::array ||
         code == Code::func_proto || (is_modifier(code) && code != Code::typedef_);
}

bool is_own(Id id) { return id != 0 && (id & Table::base_bit) == 0; }

std::vector<bool> find_used(const Table& table) {
  std::vector<bool> is_used(table.end_id());
  std::vector<Id> waiting;
  const auto use = [&](Id id) {
    if (!is_own(id) || is_used[id]) return;
    is_used[id] = true;
    waiting.push_back(id);
  };
  for (Id id = 1; id < table.end_id(); ++id) {
    if (!table.is_dropped(id) && !needs_a_user(table, id)) use(id);
    while (!waiting.empty()) {
      const Record record = table[waiting.back()];
      waiting.pop_back();
      record.for_each_type(use);
    }
  }
  return is_used;
}

SharedFile reopen(const std::string& bytes, SharedFile base) {
  return open(Region({}, as_bytes(bytes), std::endian::native), std::move(base));
}

}  // namespace

void Table::replace(std::span<const Id> others) {
  for (Id id = 1; id < end_id(); ++id) {
    if (others[id] != id) is_dropped_[id] = 1;
    if (is_dropped(id)) continue;
    edit(id).for_each_type([&](Word& used) { used = is_own(used) ? others[used] : used; });
  }
}

std::vector<Id> arrange(const Table& table) {
  constexpr Id leaving = Table::base_bit;
  std::vector<bool> is_due = find_used(table);
  std::vector<Id> ids;
  ids.reserve(table.end_id());
  std::vector<Id> steps;
  const auto visit = [&](Id id) {
    if (!is_own(id) || !is_due[id]) return;
    const Code code = table[id].code();
    if (code != Code::ptr && code != Code::func_proto && !is_declaration(code)) steps.push_back(id);
  };
  for (Id id = 1; id < table.end_id(); ++id) {
    for (visit(id); !steps.empty();) {
      const Id step = steps.back();
      steps.pop_back();
      if ((step & leaving) != 0) {
        ids.push_back(step & ~leaving);
      } else if (is_due[step]) {
        is_due[step] = false;
        steps.push_back(step | leaving);
        table[step].for_each_type(visit);
      }
    }
  }
  for (Id id = 1; id < table.end_id(); ++id) {
    if (is_due[id]) ids.push_back(id);
  }
  return ids;
}

std::string serialize(const Table& table, std::span<const Id> ids, std::endian order,
                      const File* base, std::span<const Word> base_strings) {
  std::vector<Id> numbers(table.end_id());
  std::size_t word_count = 0;
  Id next = base != nullptr ? base->end_id() : 1;
  for (const Id id : ids) {
    numbers[id] = next++;
    word_count += table[id].all().size();
  }
  if (next - 1 > last_id) {
    throw Error(ErrorCode::limit,
                format("there are {} records, and BTF holds {} at most", next - 1, last_id));
  }

  // A split file leaves the empty string to its base.
  const Word shift = base != nullptr ? base->end_of_strings() - 1 : 0;
  types::StringTable strings(table.pool(), most_string_bytes - std::min(shift, most_string_bytes));
  std::string bytes;
  bytes.reserve(header_size + (2 * sizeof(Word) * word_count));
  bytes.resize(header_size + (sizeof(Word) * word_count));
  auto* out = reinterpret_cast<std::uint8_t*>(bytes.data()) + header_size;
  const auto put = [&](std::span<const Word> words) {
    for (const Word word : words) store(std::exchange(out, out + sizeof word), word, order);
  };
  std::vector<Word> words;
  for (const Id id : ids) {
    words.assign(table[id].all().begin(), table[id].all().end());
    const MutableRecord record{words.data()};
    if (record.code() == Code::enum_ && record.size() == 0) words[2] = 4;
    record.for_each_type(
        [&](Word& used) { used = is_own(used) ? numbers[used] : used & ~Table::base_bit; });
    record.for_each_name([&](Word& name) {
      if (name == 0) return;
      const Word in_base = base != nullptr ? base_strings[name] : 0;
      name = in_base != 0 ? in_base : shift + strings.add(table.name(name));
    });
    put(words);
  }

  const std::string_view text = strings.bytes().substr(base != nullptr ? 1 : 0);
  const auto type_bytes = static_cast<Word>(sizeof(Word) * word_count);
  out = reinterpret_cast<std::uint8_t*>(bytes.data());
  store(out, magic, order);
  out[2] = version;
  out += sizeof(Word);
  put({{header_size, 0, type_bytes, type_bytes, static_cast<Word>(text.size())}});
  bytes.append(text);
  return bytes;
}

Written write(const types::Graph& graph, std::span<const Declaration> declarations,
              const WriteOptions& options) {
  SharedFile base = options.base;
  const std::endian order = options.order.value_or(base ? base->order() : graph.model.order);
  if (options.distill && !base)
    throw Error(ErrorCode::invalid_argument, "there is no base to distill");
  if (base && base->base() != nullptr)
    throw Error(ErrorCode::unsupported, "the base is itself split BTF");
  if (base && base->order() != order)
    throw Error(ErrorCode::mismatch, "split BTF must have the byte order of its base");

  Written result;
  Table table = encode(graph, declarations, options, result.lowered);
  deduplicate(table);
  std::vector<Word> base_strings;
  if (base) {
    base_strings = find_strings(table, *base);
    subtract_base(table, *base, base_strings);
  }
  if (options.distill) {
    result.distilled_base = distill(table, *base, order);
    base = reopen(result.distilled_base, nullptr);
    base_strings = find_strings(table, *base);
  }
  const std::vector<Id> ids = arrange(table);
  result.bytes = serialize(table, ids, order, base.get(), base_strings);
  check(*reopen(result.bytes, base), graph.model.pointer_size);
  result.records = ids.size();
  result.declarations = static_cast<std::uint64_t>(std::ranges::count_if(
      ids, [&](Id id) { return table[id].code() == Code::func || table[id].code() == Code::var; }));
  return result;
}

}  // namespace dverg::btf
