#include "dverg/c/probes.h"

#include "capi/handles.h"
#include "capi/result.h"
#include "dverg/probes.h"

using namespace dverg;
using namespace dverg::capi;

struct dverg_probes {
  Probes probes;
};

dverg_error* dverg_probes_new(const dverg_module* module, const char* const* source_dirs,
                              size_t source_dir_count, dverg_probes** probes) {
  return guarded([&] {
    auto& made = output(probes, "probes");
    made = new dverg_probes{
        Probes(module_of(module), texts(source_dirs, source_dir_count, "source_dirs"))};
  });
}

void dverg_probes_free(dverg_probes* probes) { delete probes; }

dverg_error* dverg_probes_define(dverg_probes* probes, const char* spec, dverg_probe_set** set,
                                 size_t set_size, size_t definition_size, size_t omission_size) {
  return guarded([&] {
    auto& made = output(set, "set");
    // First, because defining uses up names.
    for (const size_t size : {set_size, definition_size, omission_size}) checked_size(size);
    Probes& definer = required(probes, "probes").probes;
    const ProbeSet defined = definer.define(text(spec, "spec"));
    made = hand_over([&](Result& result) {
      const auto to_definition = [&](const ProbeDefinition& each) {
        return dverg_probe_definition{result.text(each.text), result.text(each.group),
                                      result.text(each.event), result.text(each.function),
                                      each.address};
      };
      const auto to_omission = [&](const ProbeOmission& each) {
        return dverg_probe_omission{result.text(each.value), result.text(each.reason),
                                    result.array<std::uint64_t>(each.addresses),
                                    each.addresses.size()};
      };
      return result.one<dverg_probe_set>(
          {result.text(definer.events_file()),
           result.array<dverg_probe_definition>(defined.definitions, definition_size,
                                                to_definition),
           defined.definitions.size(),
           result.array<dverg_probe_omission>(defined.omissions, omission_size, to_omission),
           defined.omissions.size(), defined.site_count, defined.is_served},
          set_size);
    });
  });
}
