// What definitions and traces share: the names of events, and the account of what is left out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dverg/probes.h"
#include "probe/spec.h"
#include "probe/target.h"

namespace dverg::probe {

// `Target::place`, for a site that it is safe to probe. Throws `Refusal`.
std::string place_of(const Target& target, const Site& site);

std::string group_name(const Target& target, const Spec& spec, const Site& site);

// No two specs get the same name in a group.
class EventNames {
 public:
  void next_spec() { own_.clear(); }
  // The sites of one function share an event, if they have the same `fields`.
  const std::string& event_for(const Spec& spec, const Site& site, std::string_view group,
                               std::string_view fields);

 private:
  std::set<std::string> taken_;  // "group/event"
  std::map<std::string, std::string> own_;
};

// One for each value and reason.
class Omissions {
 public:
  void add(const Site& site, const std::string& value, const std::string& reason);
  std::vector<ProbeOmission> take() { return std::move(all_); }

 private:
  std::vector<ProbeOmission> all_;
  std::map<std::pair<std::string, std::string>, std::size_t> indexes_;
};

}  // namespace dverg::probe
