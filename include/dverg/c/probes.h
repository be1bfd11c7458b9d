// From a spec to lines for kprobe_events and uprobe_events, in C. dverg/dverg.h has the rules.
#pragma once

#include "dverg/c/module.h"

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C.
DVERG_C_BEGIN

// Nothing here touches the running kernel. Threads: one at a time.
typedef struct dverg_probes dverg_probes;

// The module is a kernel, a kernel module, a program or a shared library, for x86-64 or AArch64.
// `source_dirs` are where else the source files are, for a `;pattern`.
DVERG_API dverg_error* dverg_probes_new(const dverg_module* module, const char* const* source_dirs,
                                        size_t source_dir_count, dverg_probes** probes);
DVERG_API void dverg_probes_free(dverg_probes* probes);

typedef struct dverg_probe_definition {
  dverg_string text;  // one line, without its end
  dverg_string group;
  dverg_string event;  // sites share one if they record the same names and types
  dverg_string function;
  uint64_t address;
} dverg_probe_definition;

// A value or a site that the kernel cannot serve.
typedef struct dverg_probe_omission {
  dverg_string value;   // the expression or variable; empty if whole sites are left out
  dverg_string reason;  // it follows "it": "is optimized out"
  const uint64_t* addresses;
  size_t address_count;
} dverg_probe_omission;

typedef struct dverg_probe_set {
  dverg_string events_file;                   // "kprobe_events" or "uprobe_events"
  const dverg_probe_definition* definitions;  // by rising address
  size_t definition_count;
  const dverg_probe_omission* omissions;
  size_t omission_count;
  size_t site_count;  // with those that are left out
  // There is a definition, and each argument but $params and $vars is read by at least one.
  bool is_served;
} dverg_probe_set;

// The spec is such as "vfs_read file->f_mode". No event gets a name that an earlier call gave out.
// A name that does not exist is DVERG_ERROR_NOT_FOUND.
DVERG_API dverg_error* dverg_probes_define(dverg_probes* probes, const char* spec,
                                           dverg_probe_set** set, size_t set_size,
                                           size_t definition_size, size_t omission_size);

DVERG_C_END
// NOLINTEND(modernize-*,readability-identifier-naming)
