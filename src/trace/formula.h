// An expression at one site, where its names have a meaning.
#pragma once

#include <optional>

#include "probe/site_arguments.h"
#include "trace/expression.h"
#include "trace/recorder.h"

namespace dverg::trace {

// What the names of an expression may refer to, besides variables and enumerators.
struct ShownArguments {
  std::span<const probe::Argument> typed{};
  std::span<const probe::SiteArgument> found{};
};

// It borrows the expression.
class Formula {
 public:
  // An expression that makes no sense at the site is never known, and has a `mistake`. A condition
  // must be a number; any other may be one whole value.
  Formula(const Expression& expression, bool is_condition, probe::ArgumentFinder& finder,
          const ShownArguments& shown, Recorder& recorder, const variables::ValueLimits& limits);

  const std::optional<Error>& mistake() const { return mistake_; }

  // The result and its parts last until the buffer is cleared. If it is unavailable, its name is
  // the part of the expression that is.
  const Value& evaluate(const InputReader& inputs, variables::ValueBuffer& buffer) const;

 private:
  class Binder;
  class Evaluator;

  const Expression* expression_;
  variables::ValueLayout operands_;  // one value for each
  std::optional<Error> mistake_;
};

}  // namespace dverg::trace
