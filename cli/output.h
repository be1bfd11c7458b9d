// Where a command's data goes: stdout, or the file of -o. Nothing is held back between calls, so
// there is no flush to forget.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output_file.h"
#include "base/text.h"

namespace dverg::cli {

// Escape sequences by role. All are empty where there is to be no colour.
struct Palette {
  std::string_view name{};
  std::string_view path{};
  std::string_view faint{};
  std::string_view plain{};
};

class Output {
 public:
  using Format = std::function<void(Text& text, std::size_t item)>;

  // An empty path, or "-", means stdout.
  explicit Output(const std::string& path = {}, unsigned threads = 1);
  // `name` is for errors.
  Output(Descriptor descriptor, std::string name);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  bool is_terminal() const;
  Palette palette() const;

  void write(std::string_view bytes);
  void write(const Text& text) { write(text.view()); }
  // Formats the items on all threads and writes them in order, `items_per_write` at a time. The
  // default suits items of a few lines.
  void write_items(std::size_t count, const Format& format_item, std::size_t items_per_write = 512);

  // Puts the file of -o in its place.
  void finish();

 private:
  OutputFile file_;
  std::vector<Text> texts_;  // one for each thread
  bool pipe_enlarged_ = false;
};

// Throws the `Error` that opening an `Output` would, and leaves nothing behind.
void check_writable(const std::string& path);
// For a signal handler that is about to end the process.
void remove_unfinished_file();

// Lets bulk data pass with fewer context switches. Does nothing if the descriptor is not a pipe.
void enlarge_pipe(int descriptor);

}  // namespace dverg::cli
