// From counted samples to the types and fields that they were spent on.
#pragma once

#include "capture/sample.h"
#include "dverg/fields.h"
#include "profile/field_samples.h"

namespace dverg::profile {

// Throws `Error` if they make no sense.
void check(const FieldOptions& options);

// Analyzes the sampled functions, on all cores. It counts the first event that has samples, and if
// that has data addresses also the others that do: loads and stores are separate events. Damage is
// left as warnings of the modules.
FieldProfile attribute_fields(const FieldSamples& samples, const capture::SourceInfo& source,
                              const FieldOptions& options);

}  // namespace dverg::profile
