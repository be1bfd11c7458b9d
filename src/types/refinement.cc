#include "types/refinement.h"

#include <algorithm>

#include "base/limits.h"

namespace dverg::types {

Refinement::Refinement(const Shapes& shapes, std::span<const Sightings> sightings)
    : shapes_(&shapes), is_uncertain_(shapes.size()), is_queued_(shapes.size()) {
  for (SketchId sketch = 0; sketch < shapes.size(); ++sketch)
    parents_.push_back(shapes.tag_of(sketch));
  for (const Sightings& some : sightings) {
    for (const Sightings::Redirect& redirect : some.redirects()) {
      redirects_[{redirect.unit, redirect.tag}] = {redirect.other_unit, redirect.other_tag};
    }
  }
  for (const SketchId shape : shapes.in_order()) {
    const SketchId tag = shapes.tag_of(shape);
    if (tag != 0 && shapes.definitions_of(tag).size() > 1 && !is_uncertain_[tag]) {
      make_uncertain(shape);
      enqueue_users(tag);
    }
  }
  while (!queue_.empty()) {
    const SketchId shape = queue_.front();
    queue_.pop_front();
    is_queued_[shape] = false;
    refine(shape);
  }
}

void Refinement::make_uncertain(SketchId shape) {
  is_uncertain_[shape] = true;
  const SketchId tag = shapes_->tag_of(shape);
  if (tag == 0 || is_uncertain_[tag]) return;
  is_uncertain_[tag] = true;
  for (const SketchId definition : shapes_->definitions_of(tag)) {
    for (const SketchId sketch : shapes_->sketches_of(definition)) {
      for (const UnitNumber unit : shapes_->units_with(sketch)) {
        definitions_.try_emplace({unit, shapes_->tag_of(sketch)}, sketch);
      }
    }
  }
}

void Refinement::enqueue_users(SketchId shape) {
  for (const SketchId user : shapes_->users_of(shape)) {
    if (!is_queued_[user]) queue_.push_back(user);
    is_queued_[user] = true;
  }
}

void Refinement::refine(SketchId shape) {
  std::vector<Group>& groups = groups_[shape];
  if (groups.empty()) {
    std::vector<Instance>& instances = groups.emplace_back(Group{shape}).instances;
    for (const SketchId sketch : shapes_->sketches_of(shape)) {
      for (const UnitNumber unit : shapes_->units_with(sketch)) instances.push_back({unit, sketch});
    }
  }
  const std::size_t before = groups.size();
  // Lower versions come later, and are done first, as those above must agree with them.
  for (std::size_t group = before; group-- > 0;) {
    if (!groups[group].instances.empty()) split(shape, group, groups);
  }
  if (groups.size() == before) return;
  make_uncertain(shape);
  enqueue_users(shape);
  if (const SketchId tag = shapes_->tag_of(shape)) enqueue_users(tag);
}

bool Refinement::agree(const View& one, const View& other) const {
  return std::ranges::equal(one, other, [&](Version a, Version b) {
    return is_at_or_below(a, b) || is_at_or_below(b, a);
  });
}

void Refinement::learn(View& known, const View& more) const {
  if (known.empty()) known = more;
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (is_at_or_below(more[i], known[i])) known[i] = more[i];
  }
}

Refinement::Views Refinement::views_of(std::span<const Instance> instances) const {
  Views views;
  HashMap<View, std::size_t> numbers;
  View view;
  for (const Instance instance : instances) {
    view.clear();
    const Sketch sketch = (*shapes_)[instance.sketch];
    for_each_reference(sketch.node(), sketch.members(), [&](SketchId used) {
      if (is_uncertain_[shapes_->shape_of(used)]) view.push_back(observe({instance.unit, used}));
    });
    const auto [found, is_new] = numbers.try_emplace(view, views.distinct.size());
    if (is_new) views.distinct.push_back(view);
    views.of_item.push_back(found->second);
  }
  return views;
}

Refinement::Views Refinement::camps_of(std::span<const View> views) const {
  Views camps;
  for (const View& view : views) {
    // Past the limit, views that agree may stay apart, which costs only duplicates.
    const std::span tried =
        std::span(camps.distinct).first(std::min(camps.distinct.size(), limits::type_versions));
    const auto camp =
        std::ranges::find_if(tried, [&](const View& other) { return agree(view, other); });
    camps.of_item.push_back(camp != tried.end() ? camp - tried.begin() : camps.distinct.size());
    if (camp == tried.end()) camps.distinct.emplace_back();
    learn(camps.distinct[camps.of_item.back()], view);
  }
  return camps;
}

void Refinement::split(SketchId shape, std::size_t group, std::vector<Group>& groups) {
  const Views views = views_of(groups[group].instances);
  Views camps = camps_of(views.distinct);
  std::vector<std::size_t> group_of_camp(camps.distinct.size(), group);
  const Version version = groups[group].version;
  for (const Group& lower : std::span(groups).subspan(group + 1)) {
    if (!lower.instances.empty() && is_at_or_below(lower.version, version))
      camps.distinct.push_back(lower.targets);
  }

  const Kind kind = (*shapes_)[shape].node().kind;
  const bool learns = has_tag(kind) || kind == Kind::typedef_;
  const View* least = &views.distinct.front();
  for (const View& view : views.distinct) {
    if (std::ranges::equal(*least, view,
                           [&](Version a, Version b) { return is_at_or_below(a, b); }))
      least = &view;
  }
  const auto stays = [&](const View& view) {
    return (learns || &view == least) &&
           std::ranges::all_of(camps.distinct, [&](const View& camp) { return agree(view, camp); });
  };

  std::vector<std::size_t> group_of_view(views.distinct.size(), group);
  groups[group].targets.clear();
  for (std::size_t i = 0; i < views.distinct.size(); ++i) {
    if (!stays(views.distinct[i])) {
      std::size_t& new_group = group_of_camp[camps.of_item[i]];
      if (new_group == group) {
        new_group = groups.size();
        parents_.push_back(version);
        groups.push_back({static_cast<Version>(parents_.size() - 1)});
      }
      group_of_view[i] = new_group;
    }
    learn(groups[group_of_view[i]].targets, views.distinct[i]);
  }
  const std::vector<Instance> instances = std::exchange(groups[group].instances, {});
  for (std::size_t i = 0; i < instances.size(); ++i) {
    Group& home = groups[group_of_view[views.of_item[i]]];
    home.instances.push_back(instances[i]);
    if (home.version != version) moved_[{instances[i].unit, instances[i].sketch}] = home.version;
  }
}

std::optional<Instance> Refinement::definition_of(Instance tag) const {
  if (const auto other = redirects_.find(Key(tag.unit, tag.sketch)); other != redirects_.end()) {
    tag = other->second;
  }
  const auto found = definitions_.find(Key(tag.unit, tag.sketch));
  if (found == definitions_.end()) return std::nullopt;
  return Instance{tag.unit, found->second};
}

Refinement::Version Refinement::observe(Instance instance) const {
  if (is_tag(instance.sketch)) instance = definition_of(instance).value_or(instance);
  const auto moved = moved_.find(Key(instance.unit, instance.sketch));
  return moved != moved_.end() ? moved->second : shapes_->shape_of(instance.sketch);
}

bool Refinement::is_at_or_below(Version lower, Version upper) const {
  while (lower != upper && lower != 0) lower = parents_[lower];
  return lower == upper;
}

// A forward is resolved only if its name is unambiguous.
Refinement::Version Refinement::settle(SketchId shape) const {
  const std::span definitions = shapes_->definitions_of(shape);
  return definitions.empty() ? shape : definitions.front();
}

Refinement::Version Refinement::version_of(Instance instance) const {
  const SketchId shape = shapes_->shape_of(instance.sketch);
  return is_uncertain_[shape] ? observe(instance) : settle(shape);
}

void Refinement::append_versions(SketchId shape, std::vector<Version>& versions) const {
  if (is_tag(shape)) return;
  const auto groups = is_uncertain_[shape] ? groups_.find(shape) : groups_.end();
  if (groups == groups_.end()) {
    versions.push_back(shape);
    return;
  }
  for (const Group& group : groups->second) {
    if (!group.instances.empty()) versions.push_back(group.version);
  }
}

void Refinement::append_targets(SketchId shape, Version version,
                                std::vector<Version>& targets) const {
  // A user may have taken this version for one above it, so it must know all that those do.
  View known;
  if (const auto groups = groups_.find(shape); groups != groups_.end()) {
    for (;; version = parents_[version]) {
      learn(known, std::ranges::lower_bound(groups->second, version, {}, &Group::version)->targets);
      if (version == shape) break;
    }
  }
  auto next = known.begin();
  const Sketch sketch = (*shapes_)[shape];
  for_each_reference(sketch.node(), sketch.members(), [&](SketchId used) {
    targets.push_back(is_uncertain_[used] ? *next++ : settle(used));
  });
}

}  // namespace dverg::types
