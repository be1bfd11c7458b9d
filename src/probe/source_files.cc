#include "probe/source_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "base/format.h"
#include "base/limits.h"
#include "base/read_file.h"
#include "base/spelling.h"
#include "dverg/error.h"

namespace dverg::probe {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string normal(std::string_view path) {
  return std::filesystem::path(path).lexically_normal().string();
}

// The path, then what follows each of its slashes.
std::vector<std::string> ends_of(const std::string& path) {
  std::vector<std::string> ends{path};
  for (std::size_t slash = path.find('/'); slash != npos; slash = path.find('/', slash + 1))
    ends.push_back(path.substr(slash + 1));
  return ends;
}

}  // namespace

bool path_matches(std::string_view typed, std::string_view path) {
  const bool is_glob = typed.find_first_of("*?[") != npos;
  if (!is_glob && !path.ends_with(base_name(typed))) return false;
  std::string wanted = normal(typed);
  while (wanted.starts_with("../")) wanted.erase(0, 3);
  return std::ranges::any_of(ends_of(normal(path)), [&](const std::string& end) {
    return end == wanted || (is_glob && fnmatch(wanted.c_str(), end.c_str(), 0) == 0);
  });
}

std::vector<std::string> paths_in(std::span<const std::string> folders, std::string_view path) {
  std::vector<std::string> paths;
  for (const std::string& end : ends_of(normal(path))) {
    for (const std::string& folder : folders) paths.push_back(format("{}/{}", folder, end));
  }
  return paths;
}

// The debug info chooses the path, so it may name a device or a pipe. Those have no size.
std::optional<std::vector<std::string>> read_lines(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size == 0) return std::nullopt;
  if (size > limits::source_file)
    throw Error(ErrorCode::limit, "the source file is too large", {.file = path});
  const std::string text = read_file(path);
  std::string_view rest = text;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  std::vector<std::string> lines;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return lines;
}

std::optional<std::vector<std::string>> read_source(std::string_view path,
                                                    std::span<const std::string> folders) {
  for (const std::string& candidate : paths_in(folders, path)) {
    if (auto lines = read_lines(candidate)) return lines;
  }
  return read_lines(std::string(path));
}

bool matches_lazily(std::string_view pattern, std::string_view line) {
  const std::string glob = without_blanks(pattern);
  const std::string text = without_blanks(line);
  return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace dverg::probe
