// Sums and products of values. Each takes `fresh`, which is the result where nothing is known.
#pragma once

#include "access/value.h"

namespace dverg::access {

Value add(const Value& left, const Value& right, const Value& fresh);
Value subtract(const Value& left, const Value& right, const Value& fresh, Shapes& shapes);
Value multiply(const Value& value, std::int64_t factor, const Value& fresh);
Value mask(const Value& value, std::int64_t bits, const Value& fresh);

// The steps that lead from either value's offset to all that both can have.
std::int32_t common_stride(const Value& left, const Value& right);

}  // namespace dverg::access
