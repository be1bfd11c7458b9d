#include "profile/field_hits.h"

#include <algorithm>

#include "profile/blame.h"
#include "symbolize/resolver.h"
#include "types/layout_search.h"

namespace dverg::profile {
namespace {

Extent extent_of(const access::Answer& answer) {
  const auto is_indexed = [](const std::string& path) { return path.find("[]") + 1 != 0; };
  return {static_cast<std::uint64_t>(answer.fit->offset), answer.size,
          std::ranges::any_of(answer.fit->fields, is_indexed)};
}

// A flag of an integer is tested by reading just the byte that has it.
Extent whole_field(access::Shapes& shapes, const access::Answer& answer) {
  constexpr std::int64_t widest_scalar = 16;
  const access::Fit& fit = *answer.fit;
  Extent extent = extent_of(answer);
  if (fit.is_exact || fit.fields.size() > 1) return extent;
  for (std::int64_t back = 0; back < widest_scalar && back <= fit.offset; ++back) {
    for (const access::ShapeId id : shapes.starting_at(fit.shape, fit.offset - back)) {
      if (!shapes[id].is_scalar() || shapes[id].size < back + answer.size) continue;
      extent.offset -= back;
      extent.size = shapes[id].size;
      return extent;
    }
  }
  return extent;
}

bool keeps_address(const code::Instruction& instruction, const code::MemoryOperand& operand) {
  return (instruction.written & (code::only(operand.base) | code::only(operand.index))) == 0 &&
         operand.segment == code::MemoryOperand::Segment::none && !operand.is_vague &&
         !instruction.is_repeated;
}

// Explains the hits of one function.
class Explainer {
 public:
  Explainer(const module::Module& module, const access::Surveyed& function, HitTypes& types,
            NameStyle names, Arena& storage)
      : module_(&module),
        function_(&function),
        types_(&types),
        blamer_(function),
        resolver_(module, {.names = names}, storage) {}

  void explain(std::span<Hit* const> all) {
    const code::FlowGraph& graph = function_->graph;
    for (const std::uint32_t asked : function_->asked) {
      if (const std::optional index = graph.index_of(all[asked]->sampled_address))
        blamer_.count(*index, all[asked]->heat.samples);
    }
    for (const std::uint32_t asked : function_->asked) {
      Hit& hit = *all[asked];
      hit.kind = SampleKind::unknown;
      if (const std::optional index = graph.index_of(hit.sampled_address))
        explain(hit, hit.site.is_precise ? blamer_.exactly(*index) : blamer_.before(*index));
    }
  }

 private:
  void explain(Hit& hit, const Blame& blame) {
    const code::Instruction& instruction = function_->graph.instructions()[blame.instruction];
    hit.kind = blame.kind;
    hit.blamed_address = instruction.address;
    if (blame.answer == nullptr) return;
    const access::Answer& answer = *blame.answer;
    hit.evidence = answer.evidence;
    hit.operand = instruction.memory[answer.operand];
    hit.keeps_address = blame.is_only_way && keeps_address(instruction, hit.operand);
    (hit.operand.is_written ? hit.heat.writes : hit.heat.reads) = hit.heat.samples;
    if (hit.kind > SampleKind::variable && hit.kind != SampleKind::unknown) return;
    module_->warnings().guard([&] { hit.line = line_at(instruction.address); });
    if (hit.kind == SampleKind::unknown) return;
    if (answer.fit == nullptr) {
      hit.kind = SampleKind::unknown;
      return;
    }
    add_type(hit, answer);
  }

  void add_type(Hit& hit, const access::Answer& answer) {
    const access::ShapeId shape = answer.fit->shape;
    const Hit::Type*& type = known_[shape];
    if (type == nullptr) type = &types_->intern(function_->shapes, shape, hit, module_->warnings());
    hit.type = type;
    hit.extent = whole_field(function_->shapes, answer);
    for (const std::string& field : answer.fit->fields)
      hit.path += hit.path.empty() ? field : ',' + field;
    if (hit.kind == SampleKind::variable) {
      hit.variable = answer.variable;
    } else if (hit.path.empty() && answer.through != nullptr && !answer.through->fields.empty()) {
      hit.through = function_->shapes.name(answer.through->shape) + '.' + answer.through->fields[0];
    }
    for (const access::Answer& other : blamer_.beside(answer.instruction)) {
      if (other.fit != nullptr && other.fit->shape == shape) hit.beside.push_back(extent_of(other));
    }
  }

  CodeLine line_at(std::uint64_t address) {
    const std::span frames = resolver_.resolve(address).frames;
    if (frames.empty()) return {};
    const auto own = std::ranges::find_if(frames, [](const Frame& frame) {
      return frame.line != 0 && !types::is_system_path(frame.file);
    });
    const Frame& frame = own != frames.end() ? *own : frames.front();
    return {std::string(frame.file), frame.line, std::string(frame.function)};
  }

  const module::Module* module_;
  const access::Surveyed* function_;
  HitTypes* types_;
  Blamer blamer_;
  symbolize::Resolver resolver_;
  HashMap<access::ShapeId, const Hit::Type*> known_;
};

}  // namespace

const Hit::Type& HitTypes::intern(access::Shapes& shapes, access::ShapeId shape, const Hit& hit,
                                  Warnings& warnings) {
  std::string identity = identity_of(shapes, shape);
  std::unique_lock lock(mutex_);
  Known& known = known_[std::move(identity)];
  if (known.describer != nullptr && known.describer < &hit) return known.type;
  known.describer = &hit;
  lock.unlock();

  Hit::Type type{.name = shapes.name(shape)};
  if (shapes.kind(shape) == access::Shape::Kind::record)
    warnings.guard([&] { type.blueprint = std::make_shared<const Blueprint>(shapes, shape); });
  lock.lock();
  if (known.describer == &hit) known.type = std::move(type);
  return known.type;
}

void prepare(const module::Image& image) {
  const module::Module* module = image.module();
  if (module != nullptr && module->debug() != nullptr) module->debug()->variables();
}

std::string explain_hits(std::span<Hit> hits, HitTypes& types, NameStyle names) {
  const module::Image* image = hits.front().site.image;
  const module::Module* module = image != nullptr ? image->module() : nullptr;
  if (module == nullptr || module->debug() == nullptr) return {};
  std::optional<access::Program> program;
  try {
    program.emplace(*module);
  } catch (const Error& error) {
    for (Hit& hit : hits) hit.kind = SampleKind::unsupported;
    return error.what();
  }

  std::vector<Hit*> asked;
  std::vector<std::uint64_t> addresses;
  for (Hit& hit : hits) {
    const std::optional<std::uint64_t> address = image->code_address(hit.site.offset);
    if (!address) continue;
    hit.sampled_address = *address;
    asked.push_back(&hit);
    addresses.push_back(*address);
  }
  prepare(*image);  // so that its warnings do not depend on whether that was done already
  Arena storage;
  access::Survey::holding(*program, addresses).run([&](const access::Surveyed& one, unsigned) {
    if (one.function != nullptr) Explainer(*module, one, types, names, storage).explain(asked);
  });
  return {};
}

}  // namespace dverg::profile
