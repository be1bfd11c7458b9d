#include "dverg/probes.h"

#include "probe/definer.h"

namespace dverg {

Probes::Probes(Module module, std::vector<std::string> source_dirs)
    : module_(std::move(module)),
      definer_(std::make_unique<probe::Definer>(*module_.state(), std::move(source_dirs))) {}
Probes::Probes(Probes&& other) noexcept = default;
Probes& Probes::operator=(Probes&& other) noexcept = default;
Probes::~Probes() = default;

std::string_view Probes::events_file() const {
  return definer_->target().kind() == probe::Target::Kind::user ? "uprobe_events" : "kprobe_events";
}

ProbeSet Probes::define(std::string_view spec) { return definer_->define(probe::parse_spec(spec)); }

}  // namespace dverg
