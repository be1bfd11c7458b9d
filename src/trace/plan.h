// What a trace must record: from specs to probes that fetch raw inputs, and to the programs that
// make values of those. Nothing here touches the kernel.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dverg/probes.h"
#include "probe/spec.h"
#include "trace/hit_record.h"

namespace dverg::trace {

struct ProbeProgram;

struct PlanOptions {
  std::string condition{};  // --if; these two are empty if there is none
  std::string count_by{};
  std::vector<std::string> source_dirs{};
  bool avoids_strings = false;  // in uprobes: see string_safety.h
};

// What became of a spec in one target.
struct SpecReport {
  const probe::Target* target = nullptr;
  std::string spec{};
  // The sites that are left out. A value that cannot be read says so in each hit.
  std::vector<ProbeOmission> omissions{};
};

// For one thread. Call `add` for each spec, then `finish`, then the rest.
class Plan {
 public:
  // Throws `Error` that points at a mistake of syntax in an option.
  explicit Plan(PlanOptions options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  // It borrows the target; give the same one for all the specs of a module. Throws `Error` as
  // `Probes::define` does, and then nothing is added.
  void add(const probe::Target& target, const probe::Spec& spec);
  // Throws `Error` if an option makes sense at no site.
  void finish();

  // One for each address, and another for a kernel's return. Some only record an entry.
  // Their lines have room for names of up to 6 characters and for the tag. A probe that cannot be
  // installed may be left out.
  std::span<const KernelProbe> probes() const;
  // Whether the probe has hits of its own, and does not only record entry values.
  bool gives_hits(std::size_t probe) const;
  // In the order of `add`.
  std::span<const SpecReport> reports() const;
  bool is_counting() const;

  // For the decoder: one for each probe.
  const ProbeProgram& program(std::size_t probe) const;

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace dverg::trace
