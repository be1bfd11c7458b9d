// Messages of profile.proto may come in any order, and refer to each other by id. So each kind has
// its own pass, after those of the kinds that it refers to.
#include "profile/baseline.h"

#include <algorithm>
#include <limits>
#include <protozero/pbf_message.hpp>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/read_file.h"
#include "elf/limits.h"
#include "elf/zlib.h"
#include "module/demangle.h"
#include "profile/limits.h"
#include "profile/pprof_fields.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

using protozero::pbf_wire_type;
using Numbers = std::vector<std::uint64_t>;

// Calls `visit` with each field's number, and its value as a number or as bytes.
template <typename Field, typename Visit>
void for_each_field(std::string_view bytes, const Visit& visit) {
  for (protozero::pbf_message<Field> message(bytes.data(), bytes.size()); message.next();) {
    const Field field = message.tag();
    if (message.wire_type() == pbf_wire_type::varint) {
      visit(field, std::optional(message.get_uint64()), std::string_view());
    } else if (message.wire_type() == pbf_wire_type::length_delimited) {
      const protozero::data_view view = message.get_view();
      visit(field, std::optional<std::uint64_t>(), std::string_view(view.data(), view.size()));
    } else {
      message.skip();
    }
  }
}

// A field that is left out is 0.
template <typename Field>
std::uint64_t number(std::string_view message, Field wanted) {
  std::uint64_t found = 0;
  for_each_field<Field>(message, [&](Field field, auto value, std::string_view) {
    if (field == wanted && value) found = *value;
  });
  return found;
}

// A repeated number may be packed or not.
template <typename Field>
void read_numbers(std::string_view message, Field wanted, Numbers& found) {
  found.clear();
  for_each_field<Field>(message, [&](Field field, auto value, std::string_view packed) {
    if (field != wanted) return;
    if (value) found.push_back(*value);
    const char* const end = std::to_address(packed.end());
    for (const char* at = std::to_address(packed.begin()); at != end;)
      found.push_back(protozero::decode_varint(&at, end));
  });
}

template <typename Field, typename Visit>
void for_each_message(std::string_view message, Field wanted, const Visit& visit) {
  for_each_field<Field>(message, [&](Field field, auto value, std::string_view bytes) {
    if (field == wanted && !value) visit(bytes);
  });
}

// 0 if it is no unit of time.
std::uint64_t nanoseconds_in(std::string_view unit) {
  constexpr std::pair<std::string_view, std::uint64_t> units[] = {{"nanoseconds", 1},
                                                                  {"microseconds", 1'000},
                                                                  {"milliseconds", 1'000'000},
                                                                  {"seconds", 1'000'000'000}};
  for (const auto& [name, nanoseconds] : units) {
    if (unit == name) return nanoseconds;
  }
  return 0;
}

class Reader {
 public:
  Reader(const std::string& path, std::string_view profile) : profile_(profile) {
    baseline_.path = path;
  }

  Baseline read() {
    for_each_message(profile_, ProfileField::string_table,
                     [&](std::string_view text) { strings_.push_back(text); });
    if (strings_.empty() || !strings_.front().empty()) fail("it has no table of strings");
    choose_sample_type();
    for_each_message(profile_, ProfileField::mapping, [&](std::string_view mapping) {
      files_[number(mapping, MappingField::id)] = string(number(mapping, MappingField::filename));
    });
    for_each_message(profile_, ProfileField::function, [&](std::string_view function) {
      names_[number(function, FunctionField::id)] = string(number(function, FunctionField::name));
    });
    for_each_message(profile_, ProfileField::location,
                     [&](std::string_view location) { add_location(location); });
    for_each_message(profile_, ProfileField::sample,
                     [&](std::string_view sample) { add_sample(sample); });
    set_period();
    const std::uint64_t duration = number(profile_, ProfileField::duration_nanos);
    if (duration != 0 && duration <= most_weight) baseline_.wall_time = duration;
    return std::move(baseline_);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(ErrorCode::malformed, format("not a pprof profile, or a damaged one: {}", cause),
                {.file = baseline_.path});
  }

 private:
  static constexpr std::uint64_t most_weight = std::numeric_limits<std::int64_t>::max();

  std::string_view string(std::uint64_t index) const {
    if (index >= strings_.size()) fail(format("there is no string {}", index));
    return strings_[index];
  }

  template <typename Table>
  const auto& look_up(const Table& table, std::uint64_t id, std::string_view kind) const {
    const auto found = table.find(id);
    if (found == table.end()) fail(format("there is no {} {}", kind, id));
    return found->second;
  }

  void spend(std::size_t& spent, std::size_t amount, std::size_t most) const {
    spent += amount;
    if (spent > most) throw Error(ErrorCode::limit, "it is too large", {.file = baseline_.path});
  }

  // Without a default, pprof takes the last.
  void choose_sample_type() {
    const std::string_view wanted = string(number(profile_, ProfileField::default_sample_type));
    std::string_view event;
    for_each_message(profile_, ProfileField::sample_type, [&](std::string_view type) {
      if (wanted.empty() || event != wanted) {
        column_ = columns_;
        event = string(number(type, ValueTypeField::type));
        unit_ = string(number(type, ValueTypeField::unit));
      }
      ++columns_;
    });
    if (columns_ == 0) fail("it has no sample type");
    baseline_.event = event;
    baseline_.counts_time = nanoseconds_in(unit_) != 0;
    scale_ = std::max<std::uint64_t>(nanoseconds_in(unit_), 1);
  }

  std::uint32_t function(std::string_view name, std::string_view file) {
    spend(name_bytes_, name.size() + file.size(), limits::baseline_name_bytes);
    const auto [known, is_new] = functions_.try_emplace({name, file}, baseline_.functions.size());
    if (is_new) {
      std::string spelled;
      if (name.empty()) {
        spelled = unnamed_function({.module = file, .file_address = {}, .location = {}});
      } else if (!module::is_mangled(name) || !module::demangle(name, spelled)) {
        spelled = name;
      }
      baseline_.functions.push_back({std::move(spelled), std::string(base_name(file))});
    }
    return known->second;
  }

  void add_location(std::string_view location) {
    const std::uint64_t mapping = number(location, LocationField::mapping_id);
    const std::string_view file = mapping == 0 ? "" : look_up(files_, mapping, "mapping");
    std::vector<std::uint32_t>& frames = locations_[number(location, LocationField::id)];
    for_each_message(location, LocationField::line, [&](std::string_view line) {
      const std::uint64_t id = number(line, LineField::function_id);
      frames.push_back(function(id == 0 ? "" : look_up(names_, id, "function"), file));
    });
    if (frames.empty()) frames.push_back(function("", file));
  }

  void add_sample(std::string_view sample) {
    read_numbers(sample, SampleField::value, numbers_);
    if (numbers_.size() != columns_) fail("a sample lacks a value, or has too many");
    const std::uint64_t value = numbers_[column_];
    if (value > most_weight) {
      throw Error(ErrorCode::unsupported, "it has negative values, as a difference of profiles has",
                  {.file = baseline_.path});
    }
    if (value == 0) return;
    if (value > (most_weight - weight_) / scale_) fail("its values overflow");
    Baseline::Stack& stack = baseline_.stacks.emplace_back();
    stack.weight = value * scale_;
    weight_ += stack.weight;
    read_numbers(sample, SampleField::location_id, numbers_);
    for (const std::uint64_t id : numbers_) {
      const std::vector<std::uint32_t>& frames = look_up(locations_, id, "location");
      spend(frames_, frames.size(), limits::baseline_frames);
      stack.functions.insert(stack.functions.end(), frames.begin(), frames.end());
    }
  }

  // If the file does not tell, one sample weighs at most what the lightest stack does.
  void set_period() {
    if (baseline_.stacks.empty()) return;
    bool has_unit = false;
    for_each_message(profile_, ProfileField::period_type, [&](std::string_view type) {
      has_unit = string(number(type, ValueTypeField::unit)) == unit_;
    });
    const std::uint64_t stated = has_unit ? number(profile_, ProfileField::period) : 0;
    baseline_.period =
        stated != 0 && stated <= weight_ / scale_
            ? stated * scale_
            : std::ranges::min_element(baseline_.stacks, {}, &Baseline::Stack::weight)->weight;
  }

  std::string_view profile_;
  Baseline baseline_;
  std::vector<std::string_view> strings_;
  std::size_t columns_ = 0;
  std::size_t column_ = 0;
  std::string_view unit_;
  std::uint64_t scale_ = 1;
  // By id.
  HashMap<std::uint64_t, std::string_view> files_;
  HashMap<std::uint64_t, std::string_view> names_;
  HashMap<std::uint64_t, std::vector<std::uint32_t>> locations_;
  // By name and file.
  HashMap<std::pair<std::string_view, std::string_view>, std::uint32_t> functions_;
  Numbers numbers_;
  std::uint64_t weight_ = 0;
  std::size_t frames_ = 0;
  std::size_t name_bytes_ = 0;
};

std::string read_inflated(const std::string& path) {
  std::string bytes = read_file(path);
  if (!bytes.starts_with("\x1f\x8b")) return bytes;
  const Region region({.file = path}, as_bytes(bytes), std::endian::little);
  std::string plain;
  for (std::uint64_t at = 0; at < bytes.size();) {
    at = elf::inflate(
        region, at, bytes.size() - at, elf::Wrapper::gzip,
        std::min<std::uint64_t>(limits::baseline_bytes, limits::inflated(bytes.size())), plain);
  }
  return plain;
}

}  // namespace

Baseline read_baseline(const std::string& path) {
  const std::string bytes = read_inflated(path);
  if (bytes.starts_with("PERFILE2") || bytes.starts_with('<')) {
    throw Error(ErrorCode::wrong_format,
                format("it is {}, not a pprof profile; 'dverg profile --pprof FILE' saves one",
                       bytes.starts_with('<') ? "a web page" : "a perf recording"),
                {.file = path});
  }
  Reader reader(path, bytes);
  try {
    return reader.read();
  } catch (const protozero::end_of_buffer_exception&) {
    reader.fail("a message ends early");
  } catch (const protozero::exception&) {
    reader.fail("it is no protocol buffer");
  }
}

}  // namespace dverg::profile
