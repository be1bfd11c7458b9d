// What a spec's arguments come to at one site.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "probe/argument.h"
#include "probe/fetch.h"
#include "probe/marker_arguments.h"
#include "variables/object.h"

namespace dverg::probe {

struct SiteArgument {
  // An object of the source, a number without a type, or a raw argument. Nothing if it is refused.
  using Subject = std::variant<std::monostate, variables::Object, MarkerArgument, Fetch>;

  std::size_t index = 0;  // of the argument that it comes from
  std::string label{};    // for messages: the expression, or the variable's name
  std::string name{};     // one that the kernel takes, and unique at the site
  Subject subject{};
  std::optional<Fetch> fetch{};  // only from `resolve_arguments`
  std::string refusal{};         // why there is no subject or fetch
  // The expression makes no sense here. It may at another site, such as that of an overload.
  std::optional<variables::PathError> mistake{};
};

// Finds what arguments name. It borrows what it is given.
class ArgumentFinder {
 public:
  ArgumentFinder(const Target& target, types::TypeImporter& types, const Site& site);
  ArgumentFinder(const ArgumentFinder&) = delete;
  ArgumentFinder& operator=(const ArgumentFinder&) = delete;

  // $params and $vars give one for each variable. Throws `Error` if a raw argument is malformed.
  std::vector<SiteArgument> find(const Spec& spec, std::span<const Argument> arguments);
  // The enums of the site's unit that have an enumerator of this name.
  std::vector<TypeId> enums_with(std::string_view name);
  variables::Objects& objects() { return objects_; }
  const std::optional<variables::Scopes>& scopes() const { return scopes_; }

 private:
  void add_argument(const Spec& spec, const Argument& argument);
  void add_all(const Argument& argument);
  template <typename Find>
  void add(const Argument& argument, std::string_view label, std::string_view name,
           const Find& find);
  std::string unique_name(std::string_view wanted);
  SiteArgument::Subject find_path(const Argument& argument);
  SiteArgument::Subject find_in_result(const Argument& argument);

  const Target* target_;
  types::TypeImporter* types_;
  const Site* site_;
  std::optional<variables::Scopes> scopes_;
  variables::Objects objects_;
  std::vector<MarkerArgument> marker_arguments_;
  std::set<std::string> names_;
  std::vector<SiteArgument> found_;
  std::size_t index_ = 0;
};

// Finds them, and gives each the fetch with which the kernel prints it.
std::vector<SiteArgument> resolve_arguments(const Target& target, types::TypeImporter& types,
                                            const Site& site, const Spec& spec,
                                            std::span<const Argument> arguments);

}  // namespace dverg::probe
