// The handles and options that several parts of the C interface take.
#pragma once

#include <bit>

#include "capi/boundary.h"
#include "dverg/c/types.h"
#include "dverg/module_cache.h"
#include "dverg/symbolizer.h"
#include "dverg/types.h"

// It holds the module as a symbolizer, so that a batch need not count a reference to make one.
struct dverg_module {
  dverg::Symbolizer symbolizer;
};

struct dverg_cache {
  dverg::ModuleCache cache;
};

struct dverg_types {
  dverg::Types types;
};

namespace dverg::capi {

inline const Module& module_of(const dverg_module* module) {
  return required(module, "module").symbolizer.module();
}
inline dverg_module* new_handle(Module module) {
  return new dverg_module{Symbolizer(std::move(module))};
}
inline const Types& types_of(const dverg_types* types) { return required(types, "types").types; }

ModuleOptions module_options(const dverg_module_options* options, std::size_t size);

// Changes those of the defaults that the caller states.
template <typename Options>
Options ctf_options(const dverg_write_options& given) {
  Options options;
  if (choice(given.order, DVERG_ORDER_BIG, "order") != DVERG_ORDER_DEFAULT)
    options.order = given.order == DVERG_ORDER_BIG ? std::endian::big : std::endian::little;
  const auto compression = choice(given.compression, DVERG_COMPRESS_FROM_SIZE, "compression");
  if (compression == DVERG_COMPRESS_NEVER) options.compress_from.reset();
  if (compression == DVERG_COMPRESS_FROM_SIZE) options.compress_from = given.compress_from;
  check_flags(given.flags, DVERG_WRITE_GZIP);
  options.gzip = (given.flags & DVERG_WRITE_GZIP) != 0;
  return options;
}

}  // namespace dverg::capi
