#include "types/deduplicator.h"

#include "base/huge_pages.h"

namespace dverg::types {

Deduplicator::Result Deduplicator::finish(Graph& graph, std::span<const Instance> wanted) {
  using Version = Refinement::Version;
  const Shapes shapes(table_, sightings_);
  const Refinement refinement(shapes, sightings_);

  Result result;
  std::vector<TypeId> ids(refinement.version_limit());
  const std::size_t first_new = graph.nodes.size();
  result.origins.resize(first_new);
  const auto emit = [&](SketchId shape, Version version) {
    ids[version] = graph.add(shapes[shape].node(), shapes[shape].members());
    result.origins.push_back(shapes.origin(shape));
  };

  std::size_t member_count = 0;
  for (const SketchId shape : shapes.in_order()) member_count += shapes[shape].members().size();
  reserve_huge(graph.nodes, first_new + refinement.version_limit());
  reserve_huge(result.origins, first_new + refinement.version_limit());
  reserve_huge(graph.members, graph.members.size() + member_count + (member_count / 8));

  std::vector<Version> versions;
  std::vector<Version> targets;
  for (const SketchId shape : shapes.in_order()) {
    versions.clear();
    refinement.append_versions(shape, versions);
    for (const Version version : versions) {
      emit(shape, version);
      refinement.append_targets(shape, version, targets);
    }
  }

  // What has no id by now is a forward that stays one.
  const auto id_of = [&](Version version) {
    if (version != 0 && ids[version] == no_type) emit(version, version);
    return ids[version];
  };
  for (Version& target : targets) target = id_of(target);
  for (const Instance instance : wanted)
    result.wanted.push_back(id_of(refinement.version_of(instance)));

  auto next = targets.begin();
  for (Node& node : std::span(graph.nodes).subspan(first_new)) {
    for_each_reference(node, std::span(graph.members).subspan(node.first_member, node.member_count),
                       [&](TypeId& reference) { reference = *next++; });
  }
  return result;
}

}  // namespace dverg::types
