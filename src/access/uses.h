// The backward half of the analysis. A number of no known type, such as the result of `malloc`,
// gets the type as which it is later stored, passed, returned or named.
#pragma once

#include <cstdint>
#include <vector>

#include "access/fit.h"
#include "access/value.h"
#include "base/hash_map.h"

namespace dverg::access {

// For one function. It borrows what it is given.
class Uses {
 public:
  Uses(Fits& fits, Shapes& shapes) : fits_(&fits), shapes_(&shapes) {}

  // Both ignore a value that is not such a number.
  void used_as(const Value& number, ShapeId shape, std::int64_t offset = 0);
  void accessed(const Value& address, std::uint32_t size);

  // Takes the types that agree with all uses and accesses. False if they explain no access.
  bool conclude();
  // The value itself, unless it has got a type.
  Value typed(const Value& fresh) const {
    const auto found = types_.empty() ? types_.end() : types_.find(fresh.name());
    return found != types_.end() ? found->second.plus(fresh.offset) : fresh;
  }

 private:
  struct Use {
    ShapeId shape;
    std::int64_t offset;  // of the number, from the object's start
  };
  struct Access {
    std::int64_t offset;
    std::uint32_t size;
  };
  struct Evidence {
    std::vector<Use> uses;
    std::vector<Access> accesses;
  };

  std::optional<Value> type_by(const Evidence& evidence);

  Fits* fits_;
  Shapes* shapes_;
  HashMap<std::uint64_t, Evidence> by_name_;
  HashMap<std::uint64_t, Value> types_;
};

}  // namespace dverg::access
