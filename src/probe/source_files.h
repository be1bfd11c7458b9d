// Source files: their names as people type them, and their text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dverg::probe {

// Whether the path ends with these whole components, which may be a glob.
bool path_matches(std::string_view typed, std::string_view path);

// Where a file may lie in the folders, best first: in each, under ever shorter ends of its path.
std::vector<std::string> paths_in(std::span<const std::string> folders, std::string_view path);

// The lines of a regular file, without their ends. Empty for any other file, and for one without
// text. Throws `Error` if it cannot be read.
std::optional<std::vector<std::string>> read_lines(const std::string& path);

// The same, of a file that is sought in the folders and then at the path itself.
std::optional<std::vector<std::string>> read_source(std::string_view path,
                                                    std::span<const std::string> folders);

// Whether the glob matches the whole line, when neither has its blanks.
bool matches_lazily(std::string_view pattern, std::string_view line);

}  // namespace dverg::probe
