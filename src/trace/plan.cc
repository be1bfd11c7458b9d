#include "trace/plan.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "module/function_flow.h"
#include "probe/events.h"
#include "probe/exits.h"
#include "trace/argument_values.h"
#include "trace/probe_program.h"
#include "variables/prologue.h"

namespace dverg::trace {
namespace {

using probe::Refusal;
using probe::Site;
using variables::Term;

// Each is tried in turn, until all the values at an address fit into one record.
constexpr variables::ValueLimits shrinking_limits[] = {
    {},
    {.depth = 4, .parts = 64, .elements = 16, .text = 128, .nested_text = 32},
    {.depth = 2, .parts = 12, .elements = 4, .text = 32, .nested_text = 16},
    {.depth = 1, .parts = 2, .elements = 2, .text = 16, .nested_text = 8}};

struct AddedSpec {
  std::vector<probe::Argument> arguments;
  probe::Omissions omissions{};
};

// One spec at one site.
struct Use {
  std::size_t spec = 0;
  Site site{};
  std::string event{};
  std::unique_ptr<probe::ArgumentFinder> finder{};
  std::vector<probe::SiteArgument> found{};
  std::uint32_t call_start = no_index;  // of a return that may come after a tail call

  // Where it comes among those at its address.
  auto order() const {
    const std::uint32_t view = site.point ? site.point->moment.view : dwarf::Moment::last_view;
    const bool is_start = site.is_function_entry || site.is_clone_entry;
    const std::size_t depth = finder->scopes() ? finder->scopes()->outermost_first().size() : 0;
    return std::tuple(site.is_return, !is_start, view, depth, site.source.line);
  }
};

// A return in a program has one for each exit, and any other use has one.
struct Visit {
  const Use* use = nullptr;
  probe::Exit exit{};
};

// All that happens at one address.
struct Stop {
  std::vector<Visit> visits{};
  bool starts_call = false;
  std::vector<std::uint64_t> entry_registers{};
  Term entry_frame{};
  std::unique_ptr<ProbeProgram> program{};
};

std::optional<Expression> parse_option(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_expression(text));
}

Term frame_address(const module::Module& module, const variables::Scopes& scopes) {
  Term frame = Term::unknown("in a frame with damaged unwind info");
  module.warnings().guard([&] { frame = variables::Locator(module, scopes).call_frame_address(); });
  return frame;
}

}  // namespace

class Plan::Builder {
 public:
  explicit Builder(PlanOptions options)
      : condition_(parse_option(options.condition)),
        count_by_(parse_option(options.count_by)),
        source_dirs_(std::move(options.source_dirs)),
        avoids_strings_(options.avoids_strings) {}

  void add(const probe::Target& target, const probe::Spec& spec) {
    AddedSpec added{probe::parse_arguments(spec)};
    const auto reads = [](const std::optional<Expression>& expression) {
      return expression && probe::reads_variables(expression->operands);
    };
    const bool reads_variables =
        probe::reads_variables(added.arguments) || reads(condition_) || reads(count_by_);
    types::TypeImporter& types = types_.try_emplace(&target, target.module()).first->second;
    std::vector<std::unique_ptr<Use>> uses;
    for (const Site& site :
         find_sites(target.module(), spec, {reads_variables, source_dirs_, &target})) {
      Use& use = *uses.emplace_back(std::make_unique<Use>(Use{specs_.size(), site}));
      use.finder = std::make_unique<probe::ArgumentFinder>(target, types, use.site);
      use.found = use.finder->find(spec, added.arguments);
    }
    check_arguments(spec, added.arguments, uses);

    reports.push_back({&target, spec.text});
    names_.next_spec();
    for (std::unique_ptr<Use>& use : uses) {
      try {
        if (use->site.is_return && target.kind() == probe::Target::Kind::user) {
          visit_exits(target, *use, added.omissions);
        } else {
          stops_[stop_at(target, use->site)].visits.push_back({use.get()});
        }
        use->event = names_.event_for(spec, use->site, group_name(target, spec, use->site), {});
        uses_.push_back(std::move(use));
      } catch (const Refusal& refusal) {
        added.omissions.add(use->site, {}, refusal.what());
      }
    }
    specs_.push_back(std::move(added));
  }

  void finish() {
    for (Stop& stop : stops_)
      std::ranges::stable_sort(stop.visits, {}, [](const Visit& one) { return one.use->order(); });
    // The first round finds the entries that must be probed, and what each must record.
    for (std::size_t index = 0; index < stops_.size(); ++index) compile(index);
    for (std::size_t index = 0; index < stops_.size(); ++index) {
      if (stops_[index].entry_registers.size() != stops_[index].program->entry_values.size())
        compile(index);
    }
    check_option(&SiteProgram::condition);
    check_option(&SiteProgram::count_by);
    for (Stop& stop : stops_) stop.visits.clear();
    uses_.clear();
    for (std::size_t index = 0; index < specs_.size(); ++index)
      reports[index].omissions = specs_[index].omissions.take();
    types_.clear();
  }

  const ProbeProgram& program(std::size_t probe) const { return *stops_.at(probe).program; }
  bool is_counting() const { return count_by_.has_value(); }

  std::vector<KernelProbe> probes;
  std::vector<SpecReport> reports;

 private:
  // An argument must make sense at some site.
  static void check_arguments(const probe::Spec& spec, std::span<const probe::Argument> arguments,
                              std::span<const std::unique_ptr<Use>> uses) {
    std::vector<const variables::PathError*> mistakes(arguments.size());
    std::vector<bool> makes_sense(arguments.size());
    for (const std::unique_ptr<Use>& use : uses) {
      for (const probe::SiteArgument& value : use->found) {
        if (!value.mistake) makes_sense[value.index] = true;
        if (value.mistake && mistakes[value.index] == nullptr)
          mistakes[value.index] = &*value.mistake;
      }
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (!makes_sense[index] && mistakes[index] != nullptr)
        probe::fail_at(spec, arguments[index], *mistakes[index]);
    }
  }

  void check_option(std::optional<Formula> SiteProgram::* option) const {
    const Error* mistake = nullptr;
    for (const Stop& stop : stops_) {
      for (const SiteProgram& site : stop.program->sites) {
        const std::optional<Formula>& formula = site.*option;
        if (!formula || !formula->mistake()) return;
        if (mistake == nullptr) mistake = &*formula->mistake();
      }
    }
    if (mistake != nullptr) throw Error(*mistake);
  }

  // Throws `Refusal`.
  std::size_t stop_at(const probe::Target& target, const Site& site) {
    probe::place_of(target, site);
    const auto [entry, is_new] =
        indexes_.try_emplace({&target, site.address, site.is_return}, stops_.size());
    if (is_new) {
      stops_.emplace_back();
      probes.push_back({&target, site});
    }
    Site& shared = probes[entry->second].site;
    if (!shared.marker) shared.marker = site.marker;
    return entry->second;
  }

  // Throws `Refusal`, and then it has added no visit.
  void visit_exits(const probe::Target& target, Use& use, probe::Omissions& omissions) {
    const auto site_at = [&](std::uint64_t address) {
      return Site{.address = address, .function = use.site.function};
    };
    const probe::Exits exits = probe::find_exits(target.module(), use.site.address);
    if (exits.found.empty() && exits.doubtful.empty()) throw Refusal("never returns");
    if (std::ranges::any_of(exits.found, &probe::Exit::is_shared)) {
      use.call_start = static_cast<std::uint32_t>(stop_at(target, site_at(use.site.address)));
      stops_[use.call_start].starts_call = true;
    }
    for (const std::uint64_t address : exits.doubtful)
      omissions.add(site_at(address), {}, "may be a tail call, whose return would be missed");
    for (const probe::Exit& exit : exits.found) {
      try {
        stops_[stop_at(target, site_at(exit.address))].visits.push_back({&use, exit});
      } catch (const Refusal& refusal) {
        omissions.add(site_at(exit.address), {}, refusal.what());
      }
    }
  }

  // Throws `Refusal`.
  EntrySource find_entry(const probe::Target& target, const Use& use, std::uint64_t number) {
    if (number >= target.registers().names.size())
      throw Refusal("known only from what a vector register held at the start of the call");
    const dwarf::Entry function = use.finder->scopes().value().function();
    const std::optional address = variables::entry_address(function);
    if (!address) throw Refusal("optimized out");
    const variables::Scopes scopes({{*address}, function});
    if (!target.module().flow().shared(function))
      throw Refusal("known only from the start of the call, in code that cannot be decoded");
    // Such a jump cannot be told from another call with the same frame.
    if (variables::Locator(target.module(), scopes).may_be_jumped_to())
      throw Refusal("known only from the start of the call, and the function may loop back to it");
    std::size_t index = 0;
    try {
      index = stop_at(target, {.address = *address,
                               .point = scopes.point(),
                               .function = use.site.function,
                               .is_function_entry = true});
    } catch (const Refusal&) {
      throw Refusal("known only from the start of the call, which cannot be probed");
    }
    Stop& stop = stops_[index];
    stop.entry_frame = frame_address(target.module(), scopes);
    std::vector<std::uint64_t>& registers = stop.entry_registers;
    auto known = std::ranges::find(registers, number);
    if (known == registers.end()) known = registers.insert(known, number);
    return {static_cast<std::uint32_t>(index),
            static_cast<std::uint32_t>(known - registers.begin())};
  }

  void compile(std::size_t index) {
    for (const variables::ValueLimits& limits : shrinking_limits) {
      if (compile_within(index, limits)) return;
    }
  }

  bool compile_within(std::size_t index, const variables::ValueLimits& limits) {
    Stop& stop = stops_[index];
    stop.program = std::make_unique<ProbeProgram>();
    ProbeProgram& program = *stop.program;
    KernelProbe probe = probes[index];  // a copy, as finding entries adds probes
    const probe::Target& target = *probe.target;
    program.inputs.avoids_strings = avoids_strings_ && target.kind() == probe::Target::Kind::user;
    const auto scoped = std::ranges::find_if(stop.visits, [](const Visit& visit) {
      return visit.use->finder->scopes() && !visit.use->site.is_return;
    });
    const Use* current = nullptr;
    Recorder recorder(probe, program.inputs,
                      scoped != stop.visits.end()
                          ? frame_address(target.module(), *scoped->use->finder->scopes())
                          : Term(),
                      [&](std::uint64_t number) { return find_entry(target, *current, number); });

    if (!stop.entry_registers.empty()) program.frame = recorder.number(stop.entry_frame);
    for (const std::uint64_t number : stop.entry_registers)
      program.entry_values.push_back(recorder.number(Term::leaf(Term::Kind::register_, number)));
    program.starts_call = stop.starts_call;
    if (stop.starts_call || std::ranges::any_of(stop.visits, [](const Visit& visit) {
          return visit.use->call_start != no_index;
        })) {
      program.stack = recorder.number(recorder.raw_number("$stack"));
      program.return_address =
          recorder.number(recorder.raw_number(target.registers().return_address));
    }
    for (const auto& [use, exit] : stop.visits) {
      current = use;
      SiteProgram& site = program.sites.emplace_back();
      site.call_start = use->call_start;
      site.is_shared_exit = exit.is_shared;
      recorder.withhold_result(exit.why_no_result);
      compile_site(*use, site, recorder, limits);
    }
    const bool has_fitted = recorder.finish();
    probes[index] = std::move(probe);
    return has_fitted;
  }

  void compile_site(const Use& use, SiteProgram& program, Recorder& recorder,
                    const variables::ValueLimits& limits) {
    const Site& site = use.site;
    program.source = {use.event, std::string(site.function), std::string(site.source.file),
                      site.source.line};
    print_once(program.source);
    const ShownArguments shown{specs_[use.spec].arguments, use.found};
    if (condition_)
      program.condition.emplace(*condition_, true, *use.finder, shown, recorder, limits);
    if (count_by_) {
      program.count_by.emplace(*count_by_, false, *use.finder, shown, recorder, limits);
      return;
    }
    ArgumentWriter writer(program.values, recorder, use.finder->objects(), limits);
    for (const probe::SiteArgument& value : use.found)
      writer.add(value, shown.typed[value.index].type);
  }

  std::optional<Expression> condition_;
  std::optional<Expression> count_by_;
  std::vector<std::string> source_dirs_;
  bool avoids_strings_;
  std::map<const probe::Target*, types::TypeImporter> types_;
  probe::EventNames names_;
  std::deque<AddedSpec> specs_;
  std::vector<std::unique_ptr<Use>> uses_;
  std::deque<Stop> stops_;  // one for each probe
  std::map<std::tuple<const probe::Target*, std::uint64_t, bool>, std::size_t> indexes_;
};

Plan::Plan(PlanOptions options) : builder_(std::make_unique<Builder>(std::move(options))) {}
Plan::~Plan() = default;

void Plan::add(const probe::Target& target, const probe::Spec& spec) {
  builder_->add(target, spec);
}
void Plan::finish() { builder_->finish(); }

std::span<const KernelProbe> Plan::probes() const { return builder_->probes; }
bool Plan::gives_hits(std::size_t probe) const { return !program(probe).sites.empty(); }
std::span<const SpecReport> Plan::reports() const { return builder_->reports; }
bool Plan::is_counting() const { return builder_->is_counting(); }
const ProbeProgram& Plan::program(std::size_t probe) const { return builder_->program(probe); }

}  // namespace dverg::trace
