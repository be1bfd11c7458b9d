// Finds the stack frames in a crash log, and tells where in the source they are. It knows glibc's
// backtraces, the sanitizers' reports and the kernel's oopses.
//
// Ownership: each `LogFrame` owns, or keeps alive, all that it points to.
// Threads: an annotator serves one log, and one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dverg/error.h"
#include "dverg/export.h"
#include "dverg/location.h"
#include "dverg/module_options.h"

namespace dverg {

// A program or library that is not where the log says.
struct MovedBinary {
  std::string path;
  // Its path or file name in the log; by default, its own file name. A build id needs no name.
  std::string logged_as{};
};

struct LogOptions {
  ModuleOptions modules{};
  std::vector<MovedBinary> binaries{};
  std::string vmlinux{};
  std::vector<std::string> kernel_modules{};  // files, or folders with them at any depth
  NameStyle names = NameStyle::qualified;
  bool inlines = true;
};

// What shows that a file is the build that wrote the log.
enum class LogEvidence : std::uint8_t { none, function_size, build_id };

struct LogFrame {
  std::uint64_t line_number = 0;
  std::string line{};                      // with its end, if it has one
  std::size_t end = 0;                     // of the line, in the bytes last given
  std::string module{};                    // the file that was read; empty if none was found
  std::optional<std::uint64_t> address{};  // that was symbolized, in that file
  LogEvidence evidence = LogEvidence::none;
  Location location{};
  std::string problem{};  // why the location is empty
  std::shared_ptr<const void> storage{};
};

class DVERG_API LogAnnotator {
 public:
  // Throws `Error` if a file or folder in the options is unusable.
  explicit LogAnnotator(const LogOptions& options);
  LogAnnotator(LogAnnotator&&) noexcept;
  LogAnnotator& operator=(LogAnnotator&&) noexcept;
  ~LogAnnotator();

  // Takes the log's next bytes, cut anywhere. Returns the frames of the lines that end in them.
  std::vector<LogFrame> read(std::string_view bytes);
  // Ends the log. Returns the frame of a last line that has no end.
  std::vector<LogFrame> finish();

  // Files missed or refused, and damage found, since the last call; each once.
  std::vector<Error> take_warnings();

 private:
  struct DVERG_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace dverg
