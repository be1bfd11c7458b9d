// Numbers the functions, files and sites that the page names, in the order in which they come.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/json.h"
#include "dverg/stacks.h"
#include "module/image.h"
#include "profile/function_names.h"

namespace dverg::profile::page {

class Catalog {
 public:
  struct File {
    std::string_view path;
    std::set<std::uint32_t> sampled_lines{};
    std::set<const module::Image*> images{};  // those with code from it
  };

  explicit Catalog(FunctionNames names) : names_(std::move(names)) {}

  // A site is a line of a function, as one frame has it. These are a place's, outermost first.
  // `image` is null for a place that is only shown, and has no samples.
  std::vector<std::uint32_t> sites(const CodePlace& place, const module::Image* image);
  // One without a line.
  std::uint32_t site(std::string_view function, std::string_view module);
  // For a line that has samples.
  std::uint32_t file(std::string_view path, std::uint32_t line);

  const std::vector<File>& files() const { return files_; }
  // The members "functions" and "sites".
  void write(JsonWriter& json) const;

 private:
  using Function = std::pair<std::string_view, std::string_view>;  // name and module
  // Function, file, line, and whether it is inlined.
  using Site = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>;

  std::uint32_t function(std::string_view name, std::string_view module);
  std::uint32_t file(std::string_view path);
  std::uint32_t number(const Site& site);

  FunctionNames names_;
  Arena storage_;
  std::vector<Function> functions_;
  std::vector<File> files_;
  std::vector<Site> sites_;
  HashMap<Function, std::uint32_t> function_numbers_;
  HashMap<std::string_view, std::uint32_t> file_numbers_;
  HashMap<Site, std::uint32_t> site_numbers_;
};

}  // namespace dverg::profile::page
