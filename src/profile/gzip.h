#pragma once

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "profile/formats.h"

namespace dverg::profile {

// Compresses a stream into a sink, which it borrows.
class GzipWriter {
 public:
  explicit GzipWriter(const Sink& sink);

  void write(std::string_view bytes, bool is_last);

 private:
  const Sink* sink_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<std::uint8_t> workspace_;
  std::vector<std::uint8_t> output_;
};

}  // namespace dverg::profile
