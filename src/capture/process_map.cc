#include "capture/process_map.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/limits.h"
#include "capture/jit_map.h"
#include "capture/loaded_file.h"

namespace dverg::capture {
namespace {

bool is_executable(const MemoryArea& area) { return (area.flags.value_or(0) & PF_X) != 0; }

// The others are not read: they may be devices, or lie on a slow disk.
std::set<std::string_view> files_that_may_have_code(std::span<const MemoryArea> areas) {
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < areas.size(); ++i) {
    const bool precedes_moved_code = i + 1 < areas.size() && is_executable(areas[i + 1]) &&
                                     areas[i + 1].begin == areas[i].end && areas[i].flags == PF_R;
    if (areas[i].is_file() && (!areas[i].flags || is_executable(areas[i]) || precedes_moved_code)) {
      names.insert(areas[i].name);
    }
  }
  return names;
}

class Mapper {
 public:
  Mapper(const ProcessView& process, module::ImageCache& images)
      : process_(&process), images_(&images) {}

  ProcessMap run() {
    const std::set<std::string_view> candidates = files_that_may_have_code(process_->areas);
    for (const MemoryArea& area : process_->areas) {
      if (area.name == "[vdso]") {
        add_vdso(area);
      } else if (candidates.contains(area.name)) {
        add_file_area(area);
      } else if (is_executable(area)) {
        add_anonymous_code(area);
      }
    }
    for (const Load& load : loads_) add_load(load);
    return {code_.snapshot(), files_.snapshot()};
  }

 private:
  struct Load {
    LoadedFile file;
    std::vector<MemoryArea> areas{};
  };

  void add_vdso(const MemoryArea& area) {
    std::vector<std::uint8_t> bytes(std::min(area.end - area.begin, limits::vdso_size));
    const auto image = process_->memory->read(area.begin, bytes)
                           ? images_->in_memory(area.name, bytes)
                           : images_->file({area.name});
    code_.map({area.begin, area.end, 0, image});
  }

  void add_file_area(const MemoryArea& area) {
    Load*& load = latest_[area.name];
    if (load == nullptr || !load->file.owns(area)) {
      load = &loads_.emplace_back(Load{{area, process_->memory, images_->options()}});
    }
    if (is_backed_by_memory(area.name) && !load->file.has_header()) {
      if (is_executable(area)) add_anonymous_code(area);
      return;
    }
    load->areas.push_back(area);
    previous_ = load;
  }

  // A program may move its own code to huge pages.
  void add_anonymous_code(MemoryArea area) {
    if (const std::optional offset =
            previous_ != nullptr ? previous_->file.code_offset(area.begin) : std::nullopt) {
      area.offset = *offset;
      previous_->areas.push_back(std::move(area));
    } else {
      code_.map({area.begin, area.end, area.begin, process_->anonymous});
    }
  }

  void add_load(const Load& load) {
    const auto is_code = [&](const MemoryArea& area) { return load.file.is_code(area); };
    if (std::ranges::none_of(load.areas, is_code)) return;
    std::vector<std::string> paths;
    if (process_->first_paths) paths = process_->first_paths(load.file.first_area());
    const auto image = images_->add(load.file.image(images_->finder(), std::move(paths)));
    for (const MemoryArea& area : load.areas) {
      files_.map({area.begin, area.end, area.offset, image});
      if (is_code(area)) code_.map({area.begin, area.end, area.offset, image});
    }
  }

  const ProcessView* process_;
  module::ImageCache* images_;
  std::deque<Load> loads_;
  std::map<std::string_view, Load*> latest_;
  Load* previous_ = nullptr;
  module::AddressSpaceBuilder code_;
  module::AddressSpaceBuilder files_;
};

}  // namespace

ProcessMap map_process(const ProcessView& process, module::ImageCache& images) {
  return Mapper(process, images).run();
}

}  // namespace dverg::capture
