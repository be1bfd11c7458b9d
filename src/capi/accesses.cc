#include "dverg/c/accesses.h"

#include "capi/handles.h"
#include "capi/result.h"
#include "dverg/accesses.h"

using namespace dverg;
using namespace dverg::capi;

struct dverg_accesses {
  Accesses accesses;
};

namespace {

static_assert(is_twin(DVERG_ACCESS_UNKNOWN, AccessKind::unknown));
static_assert(is_twin(DVERG_EVIDENCE_OUTSIDE, AccessEvidence::outside));
static_assert(is_twin(DVERG_ABSENCE_NO_ACCESS, AddressAccesses::Absence::no_access));

dverg_access to_access(Result& result, const Access& access, dverg_string function) {
  const auto to_text = [&](const std::string& field) { return result.text(field); };
  return {access.address,
          access.offset,
          function,
          result.text(access.type),
          result.array<dverg_string>(access.fields, sizeof(dverg_string), to_text),
          access.fields.size(),
          result.text(access.variable),
          result.text(access.through),
          result.text(access.spilled),
          access.size,
          static_cast<std::uint8_t>(access.kind),
          static_cast<std::uint8_t>(access.evidence),
          access.is_read,
          access.is_written};
}

// What a worker has visited, and the caller has not yet seen.
struct alignas(64) Run {
  std::unique_ptr<Result> storage = std::make_unique<Result>();
  std::vector<dverg_access> accesses;
};

class VisitEnded : public std::exception {};

void visit_scope(const Accesses& accesses, dverg_access_scope scope, const char* name,
                 const AccessVisitor& visitor) {
  if (scope == DVERG_SCOPE_ALL) {
    accesses.visit_all(visitor);
  } else if (scope == DVERG_SCOPE_FIELD) {
    accesses.visit_field(text(name, "name"), visitor);
  } else {
    accesses.visit_function(text(name, "name"), scope == DVERG_SCOPE_FUNCTION_WITH_INLINED,
                            visitor);
  }
}

}  // namespace

dverg_error* dverg_accesses_new(const dverg_module* module, dverg_accesses** accesses) {
  return guarded([&] {
    auto& made = output(accesses, "accesses");
    made = new dverg_accesses{Accesses(module_of(module))};
  });
}

void dverg_accesses_free(dverg_accesses* accesses) { delete accesses; }

dverg_string dverg_access_kind_name(uint32_t kind) { return name_of(kind, AccessKind::unknown); }

dverg_string dverg_evidence_name(uint32_t evidence) {
  return name_of(evidence, AccessEvidence::outside);
}

dverg_error* dverg_accesses_at(const dverg_accesses* accesses, const uint64_t* addresses,
                               size_t count, dverg_instruction** instructions,
                               size_t instruction_size, size_t access_size) {
  return guarded([&] {
    size_t answered = 0;
    const ArrayOutput answers(instructions, instruction_size, &answered);
    const auto to_instruction = [&](Result& result, const AddressAccesses& answer) {
      const dverg_string function = result.text(answer.function);
      const auto convert = [&](const Access& each) { return to_access(result, each, function); };
      return dverg_instruction{function,
                               result.array<dverg_access>(answer.accesses, access_size, convert),
                               answer.accesses.size(), static_cast<std::uint32_t>(answer.absence)};
    };
    answers.set(required(accesses, "accesses").accesses.at(items(addresses, count, "addresses")),
                to_instruction);
  });
}

dverg_error* dverg_accesses_visit(const dverg_accesses* accesses, uint32_t scope, const char* name,
                                  dverg_access_visitor visitor, void* context, size_t access_size) {
  return guarded([&] {
    const Accesses& analysis = required(accesses, "accesses").accesses;
    required(visitor, "visitor");
    checked_size(access_size);
    std::vector<Run> runs(analysis.workers());
    const auto collect = [&](const AccessListing& listing, unsigned worker) {
      Run& run = runs.at(worker);
      const dverg_string function = run.storage->text(listing.function);
      for (const Access& access : listing.accesses)
        run.accesses.push_back(to_access(*run.storage, access, function));
    };
    const auto deliver = [&](unsigned worker) {
      const Run run = std::exchange(runs.at(worker), {});
      if (run.accesses.empty()) return;
      const auto* first = run.storage->array<dverg_access>(run.accesses, access_size);
      if (!visitor(context, first, run.accesses.size())) throw VisitEnded();
    };
    try {
      visit_scope(analysis, choice(scope, DVERG_SCOPE_FIELD, "scope"), name, {collect, deliver});
    } catch (const VisitEnded&) {
      return;
    }
  });
}
