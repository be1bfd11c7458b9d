// Modules, and what is asked of their code: variables, probes and accesses.
#include "bridge.h"
#include "dverg/accesses.h"
#include "dverg/address_index.h"
#include "dverg/file_access.h"
#include "dverg/module_cache.h"
#include "dverg/probes.h"
#include "dverg/threads.h"
#include "dverg/variables.h"
#include "dverg/version.h"

namespace dverg::python {

template <>
inline constexpr std::string_view choices<ScopeInfo::Kind> = "function inlined_call block";
template <>
inline constexpr std::string_view choices<VariableInfo::Kind> = "parameter local global expression";

template <>
py::object to_record(const ModuleInfo& value) {
  static RecordClass record("ModuleInfo");
  return record(known(value.build_id), value.machine, value.kind, value.address_size,
                value.big_endian, known(value.dwarf_file), known(value.symbols_file));
}

template <>
py::object to_record(const SectionInfo& value) {
  static RecordClass record("Section");
  return record(value.name, value.address, value.size, value.loaded, value.executable,
                value.compressed);
}

template <>
py::object to_record(const SymbolInfo& value) {
  static RecordClass record("Symbol");
  return record(value.name, value.address, value.size);
}

template <>
py::object to_record(const DebugFileAttempt& value) {
  static RecordClass record("DebugFileAttempt");
  return record(value.path, value.method, value.taken, value.reason);
}

template <>
py::object to_record(const CacheUsage& value) {
  static RecordClass record("CacheUsage");
  return record(value.modules, value.bytes, value.pinned_modules, value.pinned_bytes, value.hits,
                value.misses, value.evictions);
}

template <>
py::object to_record(const IndexInfo& value) {
  static RecordClass record("IndexInfo");
  return record(value.path, value.size, known(value.dwarf_file), known(value.build_id),
                known(value.problem), value.warnings);
}

template <>
py::object to_record(const CodeRange& value) {
  static RecordClass record("CodeRange");
  return record(value.begin, value.end);
}

template <>
py::object to_record(const ScopeInfo& value) {
  static RecordClass record("Scope");
  return record(value.kind, known(value.name), value.ranges);
}

template <>
py::object to_record(const VariableInfo& value) {
  static RecordClass record("Variable");
  return record(value.kind, value.name, known(value.type), known(value.location),
                known(value.why_unavailable), value.ranges);
}

template <>
py::object to_record(const PointVariables& value) {
  static RecordClass record("PointVariables");
  return record(value.address, known(value.function), known(value.file), known(value.line),
                value.variables);
}

template <>
py::object to_record(const DataMatch& value) {
  static RecordClass record("DataMatch");
  return record(value.variable, value.offset, known(value.field), known(value.type),
                value.field_offset);
}

template <>
py::object to_record(const ProbeDefinition& value) {
  static RecordClass record("ProbeDefinition");
  return record(value.text, value.group, value.event, value.address, known(value.function));
}

template <>
py::object to_record(const ProbeOmission& value) {
  static RecordClass record("ProbeOmission");
  return record(known(value.value), value.reason, value.addresses);
}

template <>
py::object to_record(const ProbeSet& value) {
  static RecordClass record("ProbeSet");
  return record(value.definitions, value.omissions, value.site_count, value.is_served);
}

template <>
py::object to_record(const Access& value) {
  static RecordClass record("Access");
  return record(value.address, value.kind, value.evidence, value.offset, value.size, value.is_read,
                value.is_written, known(value.type), value.fields, known(value.variable),
                known(value.through), known(value.spilled));
}

template <>
py::object to_record(const AddressAccesses& value) {
  static RecordClass record("AddressAccesses");
  const bool is_absent = value.absence != AddressAccesses::Absence::none;
  return record(known(value.function), value.accesses,
                is_absent ? std::optional(value.absence) : std::nullopt);
}

namespace {

struct FunctionAccesses {
  std::string function;
  std::uint64_t entry_address;
  bool is_whole;
  std::vector<Access> accesses;
};

template <class Visit>
std::vector<FunctionAccesses> collect(const Accesses& accesses, const Visit& visit) {
  std::vector<FunctionAccesses> all;
  std::vector<std::vector<FunctionAccesses>> pending(accesses.workers());
  const auto keep = [&](const AccessListing& listing, unsigned worker) {
    pending[worker].push_back({std::string(listing.function),
                               listing.entry_address,
                               listing.is_whole,
                               {listing.accesses.begin(), listing.accesses.end()}});
  };
  const auto consume = [&](unsigned worker) {
    for (FunctionAccesses& each : std::exchange(pending[worker], {}))
      all.push_back(std::move(each));
  };
  visit(AccessVisitor{keep, consume});
  return all;
}

class SharedProbes {
 public:
  SharedProbes(const Module& module, std::vector<std::string> source_dirs)
      : probes_(module, std::move(source_dirs)) {}

  std::string_view events_file() {
    const std::scoped_lock lock(mutex_);
    return probes_.events_file();
  }
  ProbeSet define(std::string_view spec) {
    const std::scoped_lock lock(mutex_);
    return probes_.define(spec);
  }

 private:
  std::mutex mutex_;
  Probes probes_;
};

}  // namespace

template <>
py::object to_record(const FunctionAccesses& value) {
  static RecordClass record("FunctionAccesses");
  return record(known(value.function), value.entry_address, value.is_whole, value.accesses);
}

namespace {

void define_modules(py::module_& core) {
  define<WithGil>(core, "version", version);
  define<WithGil>(core, "thread_limit", thread_limit);
  define<WithGil>(core, "set_thread_limit", set_thread_limit);
  define<WithGil>(core, "copies_files", copies_files);
  define<WithGil>(core, "set_copies_files", set_copies_files);

  define<WithoutGil>(
      core, "module_open", +[](const Path& file, const ModuleOptions& options) {
        return std::make_unique<Module>(Module::open(file.path, options));
      });
  define<WithGil>(
      core, "module_identity",
      +[](const Module& module) { return reinterpret_cast<std::uintptr_t>(module.state().get()); });
  define<WithGil>(core, "module_path", &Module::path);
  define<WithoutGil>(core, "module_info", &Module::info);
  define<WithoutGil>(core, "module_sections", &Module::sections);
  define<WithoutGil>(core, "module_debug_files", &Module::debug_files);
  define<WithGil>(core, "module_address_of_file_offset", &Module::address_of_file_offset);
  define<WithoutGil>(core, "module_symbols_named", &Module::symbols_named);
  define<WithoutGil>(core, "module_symbols_near", &Module::symbols_near);
  define<WithoutGil>(core, "module_memory_use", &Module::memory_use);
  define<WithoutGil>(core, "module_take_warnings", &Module::take_warnings);

  define<WithGil>(
      core, "cache_new", +[](const ModuleOptions& options, std::optional<std::size_t> budget) {
        return std::make_unique<ModuleCache>(options, budget.value_or(ModuleCache::default_budget));
      });
  define<WithoutGil>(
      core, "cache_open",
      +[](const ModuleCache& cache, const Path& file, std::string_view build_id) {
        return std::make_unique<Module>(cache.open(file.path, build_id));
      });
  define<WithoutGil>(core, "cache_set_memory_budget", &ModuleCache::set_memory_budget);
  define<WithoutGil>(core, "cache_usage", &ModuleCache::usage);
}

void define_indexes(py::module_& core) {
  define<WithoutGil>(
      core, "write_index", +[](const Path& file, const ModuleOptions& options) {
        return write_index(file.path, options);
      });
  define<WithoutGil>(
      core, "clear_index", +[](const Path& file, const ModuleOptions& options) {
        return clear_index(file.path, options);
      });
  define<WithoutGil>(core, "list_indexes", list_indexes);
}

void define_accesses(py::module_& core) {
  define<WithoutGil>(
      core, "accesses_new",
      +[](const Module& module) { return std::make_unique<Accesses>(module); });
  define<WithoutGil>(
      core, "accesses_at",
      +[](const Accesses& self, const Addresses& addresses) { return self.at(addresses.values); });
  define<WithoutGil>(
      core, "accesses_all", +[](const Accesses& self) {
        return collect(self, [&](const AccessVisitor& visitor) { self.visit_all(visitor); });
      });
  define<WithoutGil>(
      core, "accesses_in_function",
      +[](const Accesses& self, std::string_view function, bool inlined) {
        return collect(
            self, [&](const auto& visitor) { self.visit_function(function, inlined, visitor); });
      });
  define<WithoutGil>(
      core, "accesses_of_field", +[](const Accesses& self, std::string_view field) {
        return collect(self,
                       [&](const AccessVisitor& visitor) { self.visit_field(field, visitor); });
      });
  define<WithoutGil>(
      core, "accesses_spell",
      +[](const Accesses& self, std::uint64_t address) { return self.spell(address).text; });
}

}  // namespace

void define_code(py::module_& core) {
  define_modules(core);
  define_indexes(core);
  define_accesses(core);

  define<WithoutGil>(
      core, "variables_new",
      +[](const Module& module) { return std::make_unique<Variables>(module); });
  define<WithoutGil>(core, "variables_scopes_at", &Variables::scopes_at);
  define<WithoutGil>(core, "variables_visible_at", &Variables::visible_at);
  define<WithoutGil>(core, "variables_find", &Variables::find);
  define<WithoutGil>(core, "variables_in_register", &Variables::in_register);
  define<WithoutGil>(core, "variables_at_data_address", &Variables::at_data_address);

  define<WithGil>(
      core, "probes_new", +[](const Module& module, py::handle source_dirs) {
        const std::vector<std::string> folders = paths_of(source_dirs);
        return without_gil([&] { return std::make_unique<SharedProbes>(module, folders); });
      });
  define<WithoutGil>(core, "probes_events_file", &SharedProbes::events_file);
  define<WithoutGil>(core, "probes_define", &SharedProbes::define);
}

}  // namespace dverg::python
