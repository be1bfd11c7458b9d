// Lays out an argument's value as its type says, or as the spec asks.
#pragma once

#include "probe/site_arguments.h"
#include "trace/recorder.h"

namespace dverg::trace {

// It borrows what it is given.
class ArgumentWriter {
 public:
  ArgumentWriter(variables::ValueLayout& layout, Recorder& recorder, variables::Objects& objects,
                 const variables::ValueLimits& limits)
      : writer_(layout, recorder, objects, limits), recorder_(&recorder), objects_(&objects) {}

  // Adds one value. The result is the kind that it has whenever it is available.
  Value::Kind add(const probe::SiteArgument& argument, const probe::ArgumentType& type);

 private:
  using Term = variables::Term;

  Value::Kind add_object(std::string_view name, const variables::Object& object,
                         const probe::ArgumentType& type);
  Value::Kind add_untyped(std::string_view name, const probe::MarkerArgument& number,
                          const probe::ArgumentType& type);
  Value::Kind add_raw(std::string_view name, std::string_view source, probe::ArgumentType type);
  Value::Kind add_number(std::string_view name, const Term& value, unsigned bit_count,
                         const probe::ArgumentType& type);
  Value::Kind add_memory(std::string_view name, const Term& address, unsigned element_bits,
                         const probe::ArgumentType& type);

  variables::LayoutWriter writer_;
  Recorder* recorder_;
  variables::Objects* objects_;
};

}  // namespace dverg::trace
