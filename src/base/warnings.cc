#include "base/warnings.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"

namespace dverg {

void Warnings::add(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (seen_.size() > limits::warnings_per_module || !seen_.emplace(error.what()).second) return;
  pending_.push_back(seen_.size() <= limits::warnings_per_module
                         ? error
                         : Error(ErrorCode::limit, "too many faults; the rest are not reported",
                                 {.file = error.place().file}));
  any_pending_ = true;
}

std::vector<Error> Warnings::take() {
  if (!any_pending_) return {};
  const std::scoped_lock lock(mutex_);
  any_pending_ = false;
  std::ranges::sort(pending_, {},
                    [](const Error& error) { return std::string_view(error.what()); });
  return std::exchange(pending_, {});
}

}  // namespace dverg
