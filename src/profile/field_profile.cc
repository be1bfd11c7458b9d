#include "profile/field_profile.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/format.h"
#include "base/parallel.h"
#include "profile/false_sharing.h"
#include "profile/field_hits.h"
#include "profile/field_types.h"
#include "profile/spelling.h"

namespace dverg::profile {
namespace {

std::optional<std::uint64_t> data_address(const Sighting& sighting, const Hit& hit) {
  if (sighting.data_address != 0) return sighting.data_address;
  if (!sighting.registers || !hit.keeps_address) return std::nullopt;
  const code::MemoryOperand& operand = hit.operand;
  auto address = static_cast<std::uint64_t>(operand.displacement);
  if (operand.is_relative) return address + (sighting.code_address - hit.sampled_address);
  for (const auto& [number, scale] :
       {std::pair(operand.base, std::uint8_t{1}), std::pair(operand.index, operand.scale)}) {
    if (number == code::no_register) continue;
    const std::optional<std::uint64_t> value = sighting.registers->get(number);
    if (!value) return std::nullopt;
    address += *value * scale;
  }
  return address;
}

class Attribution {
 public:
  Attribution(const FieldSamples& samples, const capture::SourceInfo& source,
              const FieldOptions& options)
      : source_(&source),
        options_(&options),
        sites_(samples.sites()),
        sightings_(samples.sightings()),
        profile_{.cache_line = options.cache_line} {}

  FieldProfile run() && {
    choose_events();
    list_hits();
    explain();
    list_instructions();
    find_sharing();
    add_types(hits_, instructions_, profile_);
    add_notes();
    return std::move(profile_);
  }

 private:
  void choose_events() {
    std::set<std::uint32_t> sampled;
    for (const auto& [site, heat] : sites_) sampled.insert(site.event);
    if (sampled.empty()) return;
    for (const Sighting* sighting : sightings_) {
      if (sighting->data_address != 0) events_.insert(sighting->site.event);
    }
    if (!events_.contains(*sampled.begin())) events_ = {*sampled.begin()};
    std::vector<std::string> others;
    for (const std::uint32_t event : sampled) {
      if (event >= source_->events.size()) continue;
      (events_.contains(event) ? profile_.events : others).push_back(source_->events[event].name);
      profile_.counts_time |= events_.contains(event) && source_->events[event].counts_time;
    }
    if (!others.empty()) {
      profile_.notes.push_back(format("only {} is counted; pass --event for {}",
                                      listed(profile_.events), listed(others)));
    }
  }

  // In an order that does not depend on where anything lies in memory.
  void list_hits() {
    using Sampled = std::pair<Site, Heat>;
    HashMap<const module::Image*, std::vector<Sampled>> by_image;
    for (const auto& [site, heat] : sites_) {
      if (events_.contains(site.event)) by_image[site.image].emplace_back(site, heat);
    }
    std::vector<std::tuple<std::string, std::string, const module::Image*>> images;
    for (const auto& [image, sampled] : by_image) {
      images.emplace_back(image != nullptr ? image->name() : "[unknown]",
                          image != nullptr ? image->build_id() : "", image);
    }
    std::ranges::sort(images);
    hits_.reserve(sites_.size());
    for (const auto& [name, build_id, image] : images) {
      std::vector<Sampled>& sampled = by_image[image];
      std::ranges::sort(sampled, {}, [](const Sampled& one) {
        return std::tuple(one.first.offset, one.first.event, one.first.is_precise);
      });
      const auto module = static_cast<std::uint32_t>(profile_.modules.size());
      profile_.modules.push_back(name);
      for (const auto& [site, heat] : sampled) {
        hits_.push_back({.site = site,
                         .heat = heat,
                         .kind = site.in_kernel ? SampleKind::kernel : SampleKind::no_debug_info,
                         .module = module});
      }
      by_module_.push_back(std::span(hits_).last(sampled.size()));
    }
  }

  // One module's debug info is inflated while another's code is analyzed.
  void explain() {
    std::vector<std::string> problems(by_module_.size());
    parallel_for(
        by_module_.size(), options_->samples.modules.threads, [&](std::size_t module, unsigned) {
          problems[module] = explain_hits(by_module_[module], types_, options_->samples.names);
        });
    for (std::string& problem : problems) {
      if (!problem.empty()) profile_.notes.push_back(std::move(problem));
    }
    for (const Hit& hit : hits_) {
      profile_.total += hit.heat;
      profile_.kinds[static_cast<std::size_t>(hit.kind)] += hit.heat;
      if (hit.site.is_precise) profile_.precise_samples += hit.heat.samples;
    }
  }

  void list_instructions() {
    const auto key = [&](std::size_t hit) {
      return std::tuple(hits_[hit].module, hits_[hit].blamed_address, hits_[hit].kind);
    };
    std::vector<std::size_t> order;
    for (std::size_t hit = 0; hit < hits_.size(); ++hit) {
      if (hits_[hit].blamed_address) order.push_back(hit);
    }
    std::ranges::stable_sort(order, {}, key);
    instructions_.resize(hits_.size());
    for (std::size_t at = 0; at < order.size(); ++at) {
      const Hit& hit = hits_[order[at]];
      if (at == 0 || key(order[at]) != key(order[at - 1])) {
        profile_.instructions.push_back({.module = hit.module,
                                         .address = hit.blamed_address.value_or(0),
                                         .kind = hit.kind,
                                         .evidence = hit.evidence,
                                         .line = hit.line});
      }
      profile_.instructions.back().heat += hit.heat;
      instructions_[order[at]] = profile_.instructions.size() - 1;
    }
  }

  void find_sharing() {
    const auto has_second_thread = [](const Sighting* one) { return one->tid != one->pid; };
    if (std::ranges::none_of(sightings_, has_second_thread)) return;
    HashMap<Site, std::size_t> by_site;
    for (std::size_t index = 0; index < hits_.size(); ++index) {
      const Hit& hit = hits_[index];
      if (hit.evidence && (hit.type != nullptr || hit.kind == SampleKind::unknown))
        by_site.emplace(hit.site, index);
    }
    std::vector<SeenAccess> seen;
    for (const Sighting* sighting : sightings_) {
      const auto found = by_site.find(sighting->site);
      if (found == by_site.end()) continue;
      const Hit& hit = hits_[found->second];
      if (const std::optional address = data_address(*sighting, hit)) {
        seen.push_back({sighting, *address, hit.operand.size, instructions_[found->second],
                        hit.operand.is_written});
      }
    }
    profile_.false_sharing = find_false_sharing(std::move(seen), profile_.cache_line);
  }

  void add_notes() {
    if (source_->lost_samples != 0) {
      profile_.notes.push_back(
          format("the recording lost {}", counted(source_->lost_samples, "sample")));
    }
    std::map<std::string, std::uint64_t> bare;
    for (const std::span<Hit> hits : by_module_) {
      std::uint64_t samples = 0;
      for (const Hit& hit : hits)
        samples += hit.kind == SampleKind::no_debug_info ? hit.heat.samples : 0;
      if (samples * 100 <= profile_.total.samples) continue;
      const module::Image* image = hits.front().site.image;
      if (image != nullptr && image->contents().failure) {
        profile_.notes.emplace_back(image->contents().failure->what());
      } else if (image != nullptr && image->kind() == module::Image::Kind::file) {
        bare[printable(base_name(image->name()))] += samples;
      }
    }
    if (!bare.empty()) {
      profile_.notes.push_back(
          format("no debug info for sampled code of {}: build with -g, or install the debug files",
                 listed(most_frequent_first(bare), 5)));
    }
    const Heat& kernel = profile_.kinds[static_cast<std::size_t>(SampleKind::kernel)];
    if (kernel.samples * 10 > profile_.total.samples && options_->samples.vmlinux.empty())
      profile_.notes.emplace_back("for the kernel's types, pass --vmlinux");
  }

  const capture::SourceInfo* source_;
  const FieldOptions* options_;
  HashMap<Site, Heat> sites_;
  std::vector<const Sighting*> sightings_;
  std::set<std::uint32_t> events_;
  HitTypes types_;
  std::vector<Hit> hits_;
  std::vector<std::span<Hit>> by_module_;
  std::vector<std::size_t> instructions_;  // by hit
  FieldProfile profile_;
};

}  // namespace

void check(const FieldOptions& options) {
  if (!std::has_single_bit(options.cache_line) || options.cache_line > 1U << 30) {
    throw Error(ErrorCode::invalid_argument,
                format("a cache line of {} bytes is not possible", options.cache_line));
  }
}

FieldProfile attribute_fields(const FieldSamples& samples, const capture::SourceInfo& source,
                              const FieldOptions& options) {
  return Attribution(samples, source, options).run();
}

}  // namespace dverg::profile
