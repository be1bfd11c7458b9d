// The parts of the page's data, which is one JSON object. profile.js reads it.
#pragma once

#include <string_view>

#include "profile/page.h"
#include "profile/page/catalog.h"

namespace dverg::profile::page {

// All of the page but its data.
extern const std::string_view frame;

// The members "profile" and "sampled_threads". Returns the page's number for each place, by id.
std::vector<std::uint32_t> write_stacks(JsonWriter& json, const Findings& findings,
                                        Catalog& catalog);
// The member "baseline".
void write_baseline(JsonWriter& json, const Baseline& baseline, Catalog& catalog);
// The members "types" and "false_sharing".
void write_types(JsonWriter& json, const FieldProfile& fields, Catalog& catalog);
// The member "files". It comes after all that adds to the catalog.
EmbeddedSource write_sources(JsonWriter& json, const Catalog& catalog, const PageOptions& options);

}  // namespace dverg::profile::page
