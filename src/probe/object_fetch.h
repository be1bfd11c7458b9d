// Chooses how the kernel is to read and print a value, from its type and what the spec asks for.
#pragma once

#include "probe/argument.h"
#include "probe/fetch.h"
#include "variables/object.h"

namespace dverg::probe {

// Both throw `Refusal`.
Fetch fetch_object(const FetchWriter& writer, variables::Objects& objects,
                   const variables::Object& object, const ArgumentType& type);
// Of a number that has no type but its size and sign. As a string or array, it is their address.
Fetch fetch_number(const FetchWriter& writer, const variables::Term& value, unsigned bit_count,
                   bool is_signed, const ArgumentType& type);

}  // namespace dverg::probe
