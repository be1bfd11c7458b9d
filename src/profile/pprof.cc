// pprof's profile.proto, gzipped. Messages may come in any order, so each string, function and
// location is written when it is first used, and the ids follow from the order of the samples.
//
// A location stands for an instruction of a file in every process. So its address is the file's
// own, and mappings are made up to fit; pprof needs only their distance from the file offset.

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <ranges>
#include <string>

#include "base/hash_map.h"
#include "elf/zlib.h"
#include "profile/formats.h"
#include "profile/pprof_fields.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

using protozero::pbf_builder;

// One message, built apart from the profile, as its fields may add others to that.
template <typename Field>
struct Message {
  std::string bytes;
  pbf_builder<Field> fields{bytes};
};

struct Mapping {
  std::uint64_t id = 0;
  const module::Image* image = nullptr;
  std::uint64_t bias = 0;  // address less offset
  std::uint64_t lowest = 0;
  std::uint64_t highest = 0;
  bool has_lines = false;
};

class Writer {
 public:
  explicit Writer(const Aggregate& aggregate)
      : aggregate_(&aggregate), location_ids_(aggregate.places().size()) {}

  std::string write(std::uint64_t duration) {
    string("");
    add_sample_types();
    for (const Aggregate::Entry& entry : aggregate_->entries()) add_sample(entry);
    add_mappings();
    profile_.fields.add_uint64(ProfileField::duration_nanos, duration);
    std::string gzipped;
    elf::deflate(std::array{std::string_view(profile_.bytes)}, elf::Wrapper::gzip, 1, gzipped);
    return gzipped;
  }

 private:
  void add(ProfileField field, const std::string& message) {
    profile_.fields.add_message(field, message);
  }

  std::uint64_t string(std::string_view text) {
    if (const auto known = strings_.find(text); known != strings_.end()) return known->second;
    add(ProfileField::string_table, printable(text));
    const std::uint64_t index = strings_.size();
    strings_.emplace(storage_.copy_text(text), index);
    return index;
  }

  void add_sample_types() {
    const std::vector<capture::Event>& events = aggregate_->source().events;
    const bool is_recording = aggregate_->source().kind == capture::SourceKind::recording;
    const capture::Event unnamed{.name = is_recording ? "samples" : "threads"};
    // pprof refuses a profile without a type.
    const std::vector<std::uint32_t> first_alone{0};
    const auto& indexes = aggregate_->events().empty() ? first_alone : aggregate_->events();
    for (const std::uint32_t index : indexes) {
      const capture::Event& event = index < events.size() ? events[index] : unnamed;
      const std::uint64_t name = string(event.name);
      Message<ValueTypeField> type;
      type.fields.add_uint64(ValueTypeField::type, name);
      type.fields.add_uint64(ValueTypeField::unit,
                             string(event.counts_time ? "nanoseconds" : "count"));
      add(ProfileField::sample_type, type.bytes);
      if (index == indexes.front()) {
        profile_.fields.add_uint64(ProfileField::default_sample_type, name);
        // From this a comparison knows how many samples a weight stands for.
        add(ProfileField::period_type, type.bytes);
        profile_.fields.add_uint64(ProfileField::period, aggregate_->mean_weight(index));
      }
    }
  }

  void add_label(Message<SampleField>& sample, std::string_view key, LabelField kind,
                 std::uint64_t value) {
    pbf_builder<LabelField> label(sample.fields, SampleField::label);
    label.add_uint64(LabelField::key, string(key));
    label.add_uint64(kind, value);
  }

  void add_sample(const Aggregate::Entry& entry) {
    numbers_.clear();
    for (const std::uint32_t place : entry.places) numbers_.push_back(location(place));
    if (entry.end != StackEnd::root) numbers_.push_back(end_location(entry.end));
    sample_.bytes.clear();
    sample_.fields.add_packed_uint64(SampleField::location_id, numbers_.begin(), numbers_.end());

    numbers_.clear();
    for (const std::uint32_t event : aggregate_->events()) {
      numbers_.push_back(event == entry.event ? entry.weight : 0);
    }
    sample_.fields.add_packed_uint64(SampleField::value, numbers_.begin(), numbers_.end());

    add_label(sample_, "pid", LabelField::num, entry.pid);
    add_label(sample_, "tid", LabelField::num, entry.tid);
    add_label(sample_, "thread", LabelField::str, string(entry.thread));
    add_label(sample_, "end", LabelField::str, string(name(entry.end)));
    if (entry.is_guessed) add_label(sample_, "guessed", LabelField::str, string("frame_pointer"));
    add(ProfileField::sample, sample_.bytes);
  }

  std::uint64_t function(std::string_view function_name, const Frame& frame) {
    const std::uint64_t name = string(function_name);
    const std::uint64_t file = string(frame.file);
    const std::uint32_t start = frame.declaration_file == frame.file ? frame.declaration_line : 0;
    const auto [known, is_new] = functions_.try_emplace({name, file, start}, functions_.size() + 1);
    if (is_new) {
      Message<FunctionField> function;
      function.fields.add_uint64(FunctionField::id, known->second);
      function.fields.add_uint64(FunctionField::name, name);
      function.fields.add_uint64(FunctionField::filename, file);
      function.fields.add_uint64(FunctionField::start_line, start);
      add(ProfileField::function, function.bytes);
    }
    return known->second;
  }

  void add_line(Message<LocationField>& location, std::string_view name, const Frame& frame) {
    pbf_builder<LineField> line(location.fields, LocationField::line);
    line.add_uint64(LineField::function_id, function(name, frame));
    line.add_uint64(LineField::line, frame.line);
    line.add_uint64(LineField::column, frame.column);
  }

  std::uint64_t location(std::uint32_t place_id) {
    std::uint64_t& id = location_ids_[place_id];
    if (id != 0) [[likely]]
      return id;
    id = ++locations_;
    const Place& place = aggregate_->places()[place_id];
    const module::Image* image = place.key.image;
    const bool is_file = image != nullptr && image->kind() == module::Image::Kind::file;
    const std::uint64_t address =
        is_file ? place.file_address.value_or(place.key.position) : place.key.position;

    Message<LocationField> location;
    location.fields.add_uint64(LocationField::id, id);
    location.fields.add_uint64(LocationField::address, address);
    if (image != nullptr) {
      location.fields.add_uint64(LocationField::mapping_id, mapping(place, address));
    }
    for (const Frame& frame : place.location.frames) {
      add_line(location, frame.function.empty() ? unnamed_function(place) : frame.function, frame);
    }
    add(ProfileField::location, location.bytes);
    return id;
  }

  std::uint64_t end_location(StackEnd end) {
    std::uint64_t& id = end_ids_[static_cast<std::size_t>(end)];
    if (id != 0) return id;
    id = ++locations_;
    Message<LocationField> location;
    location.fields.add_uint64(LocationField::id, id);
    add_line(location, incomplete_marker(end), {});
    add(ProfileField::location, location.bytes);
    return id;
  }

  std::uint64_t mapping(const Place& place, std::uint64_t address) {
    const std::uint64_t bias = address - place.key.position;
    const auto [known, is_new] =
        mapping_indexes_.try_emplace({place.key.image, bias}, mappings_.size());
    if (is_new)
      mappings_.push_back({mappings_.size() + 1, place.key.image, bias, address, address});
    Mapping& mapping = mappings_[known->second];
    mapping.lowest = std::min(mapping.lowest, address);
    mapping.highest = std::max(mapping.highest, address);
    mapping.has_lines |= frames_or_blank(place.location).front().line != 0;
    return mapping.id;
  }

  void add_mappings() {
    // pprof takes the first for the program.
    std::ranges::stable_partition(mappings_, [](const Mapping& mapping) {
      const std::string& name = mapping.image->name();
      return mapping.image->kind() == module::Image::Kind::file && name.starts_with('/') &&
             base_name(name).find(".so") == std::string_view::npos;
    });
    for (const Mapping& mapping : mappings_) {
      constexpr std::uint64_t page_mask = 0xfff;
      const module::Image& image = *mapping.image;
      const bool is_file = image.kind() == module::Image::Kind::file;
      const std::uint64_t offset = (mapping.lowest - mapping.bias) & ~page_mask;
      Message<MappingField> message;
      pbf_builder<MappingField>& fields = message.fields;
      fields.add_uint64(MappingField::id, mapping.id);
      fields.add_uint64(MappingField::memory_start, offset + mapping.bias);
      fields.add_uint64(MappingField::memory_limit, (mapping.highest | page_mask) + 1);
      fields.add_uint64(MappingField::file_offset, is_file ? offset : 0);
      fields.add_uint64(MappingField::filename, string(image.name()));
      fields.add_uint64(MappingField::build_id, string(image.build_id()));
      // Without this, pprof symbolizes from whatever file has the name now.
      fields.add_bool(MappingField::has_functions, true);
      fields.add_bool(MappingField::has_filenames, mapping.has_lines);
      fields.add_bool(MappingField::has_line_numbers, mapping.has_lines);
      fields.add_bool(MappingField::has_inline_frames, mapping.has_lines);
      add(ProfileField::mapping, message.bytes);
    }
  }

  Arena storage_;
  const Aggregate* aggregate_;
  Message<ProfileField> profile_;
  Message<SampleField> sample_;
  std::vector<std::uint64_t> numbers_;

  HashMap<std::string_view, std::uint64_t> strings_;
  // By name, file and first line.
  HashMap<std::array<std::uint64_t, 3>, std::uint64_t> functions_;
  std::uint64_t locations_ = 0;
  std::vector<std::uint64_t> location_ids_;  // by place; 0 until it is written
  std::array<std::uint64_t, stack_end_count> end_ids_{};
  std::vector<Mapping> mappings_;
  HashMap<std::pair<const module::Image*, std::uint64_t>, std::size_t> mapping_indexes_;
};

}  // namespace

void write_pprof(const Aggregate& aggregate, const Sink& sink,
                 std::optional<std::uint64_t> wall_time) {
  sink(Writer(aggregate).write(wall_time.value_or(aggregate.duration())));
}

}  // namespace dverg::profile
