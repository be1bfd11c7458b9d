// Debug info can name any path, and a report is passed on. So a file counts only by its real path,
// and gives only the lines near samples.
#include <algorithm>
#include <filesystem>
#include <map>

#include "base/characters.h"
#include "elf/notes.h"
#include "module/module.h"
#include "probe/source_files.h"
#include "profile/page/limits.h"
#include "profile/page/parts.h"
#include "profile/spelling.h"
#include "types/layout_search.h"

namespace dverg::profile::page {
namespace {

namespace fs = std::filesystem;

// A browser would obey a mark of direction, and show other code than was compiled.
std::string without_controls(std::string_view line) {
  std::string shown;
  while (!line.empty()) {
    const auto [bytes, code] = take_character(line);
    shown += code && *code != '\t' && is_control(*code) ? printable(bytes) : std::string(bytes);
  }
  return shown;
}

// Empty if there is no such file.
fs::path real_path(const fs::path& path) {
  std::error_code error;
  return fs::canonical(path, error);
}

bool holds(const fs::path& folder, const fs::path& file) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

// Empty if the sampled binary is no longer at its path, as after a rebuild.
std::optional<fs::file_time_type> build_time(const module::Image& image) {
  if (image.module() == nullptr) return std::nullopt;
  const elf::File& sampled = image.module()->binary();
  try {
    const elf::File present(sampled.path());
    std::error_code error;
    const fs::file_time_type time = fs::last_write_time(sampled.path(), error);
    if (error || !std::ranges::equal(elf::build_id(present), elf::build_id(sampled)))
      return std::nullopt;
    return time;
  } catch (const Error&) {
    return std::nullopt;
  }
}

struct Match {
  std::string path;
  std::string origin;  // what the source folder stands for in the build's path
  bool is_by_name_alone;
};

// Under the longest end of its path.
std::optional<Match> match_in(const std::string& folder, const Catalog::File& file) {
  // A project's file of the same name is not the system's header.
  if (file.sampled_lines.empty() || types::is_system_path(file.path)) return std::nullopt;
  const std::string built = fs::path(file.path).lexically_normal();
  for (const std::string& path : probe::paths_in(std::span(&folder, 1), built)) {
    if (std::error_code error; !fs::is_regular_file(path, error)) continue;
    const std::string_view end = std::string_view(path).substr(folder.size() + 1);
    return Match{path, built.substr(0, built.size() - end.size()),
                 end.find('/') == std::string_view::npos};
  }
  return std::nullopt;
}

// Many projects have a util.c. So a name alone counts only for the one folder of the build that has
// the most files in `folder`.
std::optional<std::string> origin_of(const std::string& folder, const Catalog& catalog) {
  std::map<std::string, std::set<std::string>> found;
  for (const Catalog::File& file : catalog.files()) {
    if (const std::optional match = match_in(folder, file))
      found[match->origin].insert(match->path);
  }
  const auto size = [](const auto& one) { return one.second.size(); };
  const auto most = std::ranges::max_element(found, {}, size);
  if (most == found.end() || std::ranges::count(found, size(*most), size) > 1) return std::nullopt;
  return most->first;
}

class Sources {
 public:
  Sources(const PageOptions& options, const Catalog& catalog) : options_(&options) {
    for (const std::string& folder : options.source_dirs) {
      roots_.push_back(real_path(folder));
      origins_.push_back(origin_of(folder, catalog));
    }
  }

  void write(JsonWriter& json, const Catalog::File& file) {
    json.begin_object().key("path").string(shown(file.path));
    json.key("is_system").boolean(types::is_system_path(file.path));
    if (options_->embeds_source && !file.path.empty() && !file.sampled_lines.empty()) {
      try {
        embed(json, file);
      } catch (const Error& error) {
        json.key("problem").string(printable(error.what()));
      }
    }
    json.end_object();
  }

  EmbeddedSource embedded() const { return embedded_; }

 private:
  std::string shown(const fs::path& path) const {
    const fs::path normal = path.lexically_normal();
    const fs::path& here = roots_.front();
    return printable((holds(here, normal) ? normal.lexically_relative(here) : normal).native());
  }

  void embed(JsonWriter& json, const Catalog::File& file) {
    std::vector<std::string> candidates{std::string(file.path)};
    for (std::size_t index = 0; index < origins_.size(); ++index) {
      const std::optional match = match_in(options_->source_dirs[index], file);
      if (match && (!match->is_by_name_alone || match->origin == origins_[index]))
        candidates.push_back(match->path);
    }
    for (const std::string& candidate : candidates) {
      const fs::path path = real_path(candidate);
      if (std::ranges::none_of(roots_, [&](const fs::path& root) { return holds(root, path); }))
        continue;
      const std::optional lines = probe::read_lines(path);
      if (!lines) continue;
      json.key("read_from").string(shown(path));
      write_age(json, path, file);
      write_lines(json, *lines, file.sampled_lines);
      return;
    }
  }

  void write_age(JsonWriter& json, const fs::path& path, const Catalog::File& file) {
    std::error_code error;
    const fs::file_time_type changed = fs::last_write_time(path, error);
    bool is_newer = false;
    bool is_binary_gone = false;
    for (const module::Image* image : file.images) {
      const auto [built, is_new] = build_times_.try_emplace(image);
      if (is_new) built->second = build_time(*image);
      is_binary_gone |= !built->second;
      is_newer |= built->second.value_or(changed) < changed;
    }
    json.key("is_newer").boolean(is_newer).key("is_binary_gone").boolean(is_binary_gone);
  }

  void write_lines(JsonWriter& json, const std::vector<std::string>& lines,
                   const std::set<std::uint32_t>& sampled) {
    const std::size_t before = embedded_.lines;
    json.key("lines").begin_array();
    std::size_t next = 1;
    for (const std::size_t line : sampled) {
      next = std::max(next, line - std::min<std::size_t>(line, limits::source_context));
      for (; next <= std::min(line + limits::source_context, lines.size()); ++next) {
        const std::string& text = lines[next - 1];
        json.begin_array().number(next);
        json.string(without_controls(text.substr(0, limits::source_line_bytes)) +
                    (text.size() > limits::source_line_bytes ? "…" : ""));
        json.end_array();
        ++embedded_.lines;
      }
    }
    json.end_array();
    if (embedded_.lines != before) ++embedded_.files;
  }

  const PageOptions* options_;
  std::vector<fs::path> roots_{real_path(".")};
  std::vector<std::optional<std::string>> origins_;  // of each source folder
  HashMap<const module::Image*, std::optional<fs::file_time_type>> build_times_;
  EmbeddedSource embedded_;
};

}  // namespace

EmbeddedSource write_sources(JsonWriter& json, const Catalog& catalog, const PageOptions& options) {
  Sources sources(options, catalog);
  json.key("source_context").number_or_null(options.embeds_source ? limits::source_context : 0);
  json.key("files").begin_array();
  for (const Catalog::File& file : catalog.files()) sources.write(json, file);
  json.end_array();
  return sources.embedded();
}

}  // namespace dverg::profile::page
