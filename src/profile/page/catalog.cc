#include "profile/page/catalog.h"

#include "profile/spelling.h"

namespace dverg::profile::page {

std::vector<std::uint32_t> Catalog::sites(const CodePlace& place, const module::Image* image) {
  std::vector<std::uint32_t> numbers;
  const std::string_view module = base_name(place.module);
  for (const Frame& frame : frames_or_blank(place.location)) {
    const std::uint32_t named = function(names_.of(place, frame), module);
    const std::uint32_t source = image != nullptr ? file(frame.file, frame.line) : file(frame.file);
    if (image != nullptr) files_[source].images.insert(image);
    numbers.push_back(number({named, source, frame.line, frame.inlined}));
  }
  std::ranges::reverse(numbers);
  return numbers;
}

std::uint32_t Catalog::site(std::string_view function, std::string_view module) {
  return number({this->function(function, module), file(""), 0, false});
}

std::uint32_t Catalog::file(std::string_view path, std::uint32_t line) {
  const std::uint32_t number = file(path);
  if (line != 0) files_[number].sampled_lines.insert(line);
  return number;
}

std::uint32_t Catalog::function(std::string_view name, std::string_view module) {
  const auto known = function_numbers_.find(Function(name, module));
  if (known != function_numbers_.end()) return known->second;
  functions_.emplace_back(storage_.copy_text(name), storage_.copy_text(module));
  return function_numbers_[functions_.back()] = static_cast<std::uint32_t>(functions_.size() - 1);
}

std::uint32_t Catalog::file(std::string_view path) {
  const auto known = file_numbers_.find(path);
  if (known != file_numbers_.end()) return known->second;
  files_.push_back({storage_.copy_text(path)});
  return file_numbers_[files_.back().path] = static_cast<std::uint32_t>(files_.size() - 1);
}

std::uint32_t Catalog::number(const Site& site) {
  const auto [known, is_new] = site_numbers_.try_emplace(site, sites_.size());
  if (is_new) sites_.push_back(site);
  return known->second;
}

void Catalog::write(JsonWriter& json) const {
  json.key("functions").begin_array();
  for (const auto& [name, module] : functions_) {
    json.begin_array().string(printable(name)).string(printable(module));
    json.number(+is_program(module)).end_array();
  }
  json.end_array().key("sites").begin_array();
  for (const auto& [function, file, line, inlined] : sites_)
    json.begin_array().number(function).number(file).number(line).number(+inlined).end_array();
  json.end_array();
}

}  // namespace dverg::profile::page
