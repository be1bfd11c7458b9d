#include "types/dwarf_import.h"

#include <algorithm>

#include "base/format.h"
#include "base/hash_map.h"
#include "base/parallel.h"
#include "dwarf/declarations.h"
#include "dwarf/read_ahead.h"
#include "elf/links.h"
#include "types/deduplicator.h"
#include "types/measure.h"
#include "types/name_pattern.h"
#include "types/unit_sketcher.h"

namespace dverg::types {
namespace {

// Each worker keeps a few bytes for every distinct type.
constexpr unsigned most_workers = 32;
constexpr std::uint64_t worth_a_worker = 128 << 10;

class Importer {
 public:
  Importer(const module::Module& module, const ImportOptions& options)
      : module_(&module),
        file_(&module.debug()->file()),
        options_(&options),
        scale_(file_->sections()[dwarf::SectionId::info].size()),
        workers_(worker_count()),
        deduplicator_(static_cast<unsigned>(workers_.size())) {
    const elf::File& binary = module.binary();
    result_.graph.model = {binary.address_size(), binary.machine(), binary.order()};
  }

  Imported run() {
    read_own_units();
    while (find_more_units()) {
      read_units(yields_.size(), units_.size(), [&](std::size_t number) { return units_[number]; });
    }
    redirect_foreign_tags();

    std::vector<Instance> wanted;
    for (UnitNumber unit = 0; unit < yields_.size(); ++unit) {
      for (const auto& found : yields_[unit].symbols) wanted.push_back({unit, found.symbol.type});
    }
    for (UnitNumber unit = 0; unit < yields_.size(); ++unit) {
      for (const SketchId declared : yields_[unit].declared) wanted.push_back({unit, declared});
    }
    Deduplicator::Result merged = deduplicator_.finish(result_.graph, wanted);
    result_.type_origins = std::move(merged.origins);
    add_symbols(merged.wanted);
    account_for_damage();
    return std::move(result_);
  }

 private:
  struct Worker {
    Worker(Importer& owner, unsigned number)
        : names(*owner.result_.graph.names, owner.scale_),
          sketcher(*owner.options_, *owner.filter_, names, owner.deduplicator_.worker(number)) {}
    DwarfNames names;
    UnitSketcher sketcher;
  };

  unsigned worker_count() const {
    // The skeletons of split DWARF are small, however large their units.
    const bool is_small = scale_ < worth_a_worker && file_->units().size() < 16;
    return is_small ? 1 : std::min(most_workers, thread_count(module_->options().threads));
  }

  template <typename Open>
  void read_units(std::size_t first, std::size_t end, const Open& open) {
    yields_.resize(end);
    units_.resize(end);
    parallel_for(end - first, static_cast<unsigned>(workers_.size()),
                 [&](std::size_t task, unsigned worker) {
                   const std::size_t number = first + task;
                   try {
                     units_[number] = open(number);
                   } catch (const Error& error) {
                     module_->warnings().add(error);
                     yields_[number].damage = error;
                   }
                   if (units_[number] == nullptr || is_excluded(*units_[number])) return;
                   if (!workers_[worker])
                     workers_[worker] = std::make_unique<Worker>(*this, worker);
                   yields_[number] = workers_[worker]->sketcher.read(
                       *units_[number], static_cast<UnitNumber>(number));
                 });
  }

  bool is_excluded(const dwarf::Unit& unit) const {
    return std::ranges::count(options_->excluded_languages, unit.language()) != 0;
  }

  void read_own_units() {
    const dwarf::ReadAhead read_ahead(*file_, scale_);
    filter_.emplace(*file_, options_->stems);
    const std::span slots = file_->units();
    read_units(0, slots.size(), [&](std::size_t number) {
      return filter_->passes(*slots[number]) ? &slots[number]->open().full() : nullptr;
    });
    for (UnitNumber number = 0; number < units_.size(); ++number)
      numbers_.emplace(units_[number], number);
  }

  // An alt file also serves other binaries, so only the units that this one uses are taken from it.
  // The type units of split DWARF are all taken, as no other type need refer to them.
  bool find_more_units() {
    const auto note = [&](const dwarf::Unit* unit) {
      if (numbers_.try_emplace(unit, units_.size()).second) units_.push_back(unit);
    };
    for (; searched_ < yields_.size(); ++searched_) {
      const dwarf::Unit* unit = units_[searched_];
      if (unit != nullptr && &unit->skeleton() != unit &&
          split_files_.insert(&unit->file()).second) {
        for (const dwarf::UnitSlot* slot : unit->file().units()) {
          if (const dwarf::Unit* types = slot->header().is_type_unit() ? slot->try_open() : nullptr)
            note(types);
        }
      }
      std::ranges::for_each(yields_[searched_].imports, note);
      for (const UnitYield::Definition& used : yields_[searched_].foreign) note(used.origin.unit);
    }
    return units_.size() > yields_.size();
  }

  void redirect_foreign_tags() {
    HashMap<std::pair<const dwarf::Unit*, std::uint32_t>, SketchId> numbered;
    for (const UnitYield& yield : yields_) {
      for (const auto& own : yield.numbered)
        numbered[{own.origin.unit, own.origin.offset}] = own.tag;
    }
    for (UnitNumber unit = 0; unit < yields_.size(); ++unit) {
      for (const UnitYield::Definition& used : yields_[unit].foreign) {
        const auto other = numbered.find(std::pair(used.origin.unit, used.origin.offset));
        deduplicator_.worker(0).redirect(
            {unit, used.tag, numbers_.at(used.origin.unit),
             other != numbered.end() ? other->second : used.plain_tag});
      }
    }
  }

  // The stretches that the list of units skips, each of which held at least one.
  std::vector<Error> unlisted_units() const {
    std::vector<Error> faults;
    for (const dwarf::SectionId section : {dwarf::SectionId::info, dwarf::SectionId::types}) {
      std::uint64_t end = 0;
      const auto expect_unit_at = [&](std::uint64_t offset) {
        try {
          if (end < offset) dwarf::read_unit_header(file_->sections(), section, end);
        } catch (const Error& error) {
          faults.push_back(error);
        }
      };
      for (const dwarf::UnitSlot* slot : file_->units()) {
        if (slot->header().section != section) continue;
        expect_unit_at(slot->header().offset);
        end = slot->header().end;
      }
      expect_unit_at(file_->sections()[section].size());
    }
    return faults;
  }

  void account_for_damage() {
    std::vector<Error> faults = unlisted_units();
    bool has_sound_unit = false;
    for (UnitNumber number = 0; number < yields_.size(); ++number) {
      const dwarf::Unit* unit = units_[number];
      if (const std::optional<Error>& damage = yields_[number].damage) {
        faults.push_back(*damage);
      } else if (unit != nullptr && unit->split_id() && !unit->file().sections().is_split()) {
        faults.emplace_back(ErrorCode::missing_file,
                            "its types are in split DWARF files that are missing or of another "
                            "build; 'dverg info' lists the places tried",
                            ErrorPlace{.file = module_->binary().path()});
      } else {
        has_sound_unit = true;
      }
    }
    result_.damaged_units = faults.size();
    const bool has_types = std::ranges::any_of(result_.graph.nodes, [](const Node& node) {
      return node.kind != Kind::unknown && node.kind != Kind::void_ && node.kind != Kind::function;
    });
    if (has_types) return;
    if (!faults.empty() && !(options_->wanted && has_sound_unit)) throw Error(faults.front());
    if (!options_->wanted && options_->excluded_languages.empty()) {
      module_->warnings().add({ErrorCode::not_found,
                               "its DWARF describes no types",
                               {.file = module_->binary().path()}});
    }
  }

  // A linker keeps the entries of variables that it discarded, and of each copy of an inline one.
  void add_symbols(std::span<const TypeId> types) {
    std::vector<const elf::Section*> loaded;
    for (const elf::Section& section : module_->debug()->elf().sections()) {
      if (section.is_loaded() && (section.flags & SHF_TLS) == 0) loaded.push_back(&section);
    }
    std::ranges::stable_sort(loaded, {}, &elf::Section::address);
    const auto is_loaded = [&](std::uint64_t address) {
      const std::size_t count =
          count_at_most(std::span(loaded), address, [](auto* s) { return s->address; });
      return count != 0 && address - loaded[count - 1]->address <= loaded[count - 1]->size;
    };

    HashSet<std::tuple<std::uint32_t, TypeId, std::uint64_t>> seen;
    seen.reserve(types.size());
    auto type = types.begin();
    for (const UnitYield& yield : yields_) {
      for (auto [symbol, origin] : yield.symbols) {
        symbol.type = *type++;
        const bool is_discarded = symbol.kind == Symbol::Kind::data && symbol.address &&
                                  !module_->binary().is_relocatable() &&
                                  !is_loaded(*symbol.address);
        if (is_discarded) continue;
        if (!seen.emplace(symbol.name.id(), symbol.type, symbol.address.value_or(0)).second)
          continue;
        result_.graph.symbols.push_back(symbol);
        result_.symbol_origins.push_back(origin);
      }
    }
  }

  const module::Module* module_;
  const dwarf::File* file_;
  const ImportOptions* options_;
  std::uint64_t scale_;
  std::optional<dwarf::NameFilter> filter_;
  Imported result_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Deduplicator deduplicator_;
  std::vector<const dwarf::Unit*> units_;  // by number; null if damaged or ruled out
  std::vector<UnitYield> yields_;
  HashMap<const dwarf::Unit*, UnitNumber> numbers_;
  HashSet<const dwarf::File*> split_files_;
  std::size_t searched_ = 0;
};

// The names of the structs that are held by value, but only declared. C++ compilers leave a class
// to the unit that has its vtable or constructor. A wanted typedef holds what it stands for.
std::vector<std::string> held_forwards(const Graph& graph, const ImportOptions& options) {
  std::vector<std::string> names;
  for (const Node& node : graph.nodes) {
    if (node.kind != Kind::typedef_) continue;
    const Node& type = graph[resolve(graph, node.target)];
    if (type.kind == Kind::forward && options.wanted(node.name.view()))
      names.emplace_back(type.name.view());
  }
  for (const Member& member : graph.members) {
    if (member.role > Role::default_variant) continue;
    const Node* type = &graph[member.type];
    while (is_alias(type->kind) || type->kind == Kind::array) {
      type = &graph[type->target];
    }
    if (type->kind == Kind::forward) names.emplace_back(type->name.view());
  }
  return names;
}

// Look-ups of addresses make do without these. Types would be none, or have nameless members.
void require_whole_sections(const module::DebugData& debug) {
  debug.elf().contents(".debug_info");  // throws if it cannot be relocated or inflated
  const std::optional<elf::AltLink> link = elf::alt_link(debug.elf());
  if (!link || debug.find_alt_file() != nullptr) return;
  throw Error(ErrorCode::missing_file,
              format("its types need the alt file {}, which was not found; "
                     "'dverg info' lists the places tried",
                     link->path),
              {.file = debug.elf().path()});
}

}  // namespace

Imported import_dwarf(const module::Module& module, const ImportOptions& options) {
  if (module.debug() == nullptr) {
    throw Error(ErrorCode::missing_file, "it has no DWARF", {.file = module.binary().path()});
  }
  require_whole_sections(*module.debug());
  if (!options.wanted) return Importer(module, options).run();

  HashSet<std::string> needed;
  ImportOptions wider = options;
  wider.wanted = [&](std::string_view name) {
    return options.wanted(name) || needed.contains(name);
  };
  while (true) {
    Imported imported = Importer(module, wider).run();
    const std::size_t before = needed.size();
    for (const std::string& name : held_forwards(imported.graph, options)) {
      if (needed.insert(name).second && !options.stems.empty())
        wider.stems.emplace_back(last_stem(name));
    }
    if (needed.size() == before) return imported;
  }
}

std::optional<SourceLine> declaration_line(Origin origin) {
  std::optional<SourceLine> line;
  if (origin.unit == nullptr) return line;
  origin.unit->context().warnings().guard(
      [&] { line = dwarf::declaration_line(origin.unit->entry_at(origin.offset)); });
  return line;
}

}  // namespace dverg::types
