// Says what the samples of each site were spent on, by analyzing the functions that hold them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "code/instruction.h"
#include "profile/blueprint.h"
#include "profile/field_samples.h"

namespace dverg::profile {

struct Hit {
  Site site{};
  Heat heat{};
  SampleKind kind = SampleKind::no_debug_info;
  std::uint32_t module = 0;
  // In the module.
  std::uint64_t sampled_address = 0;
  std::optional<std::uint64_t> blamed_address{};

  // Where the blamed instruction has a memory operand.
  std::optional<AccessEvidence> evidence{};
  CodeLine line{};
  code::MemoryOperand operand{};
  bool keeps_address = false;  // the sample's registers still give the operand's

  // Where that has a type.
  struct Type;
  const Type* type = nullptr;
  std::string path{};
  std::string variable{};
  std::string through{};
  Extent extent{};
  std::vector<Extent> beside{};  // what its basic block touches of the same type
};

struct Hit::Type {
  std::string name{};
  std::shared_ptr<const Blueprint> blueprint{};  // of a record
};

// The types that hits point to, each once. Any thread may use it.
class HitTypes {
 public:
  // Units describe a type in slightly different words. Those of the earliest hit are kept.
  const Hit::Type& intern(access::Shapes& shapes, access::ShapeId shape, const Hit& hit,
                          Warnings& warnings);

 private:
  struct Known {
    Hit::Type type;
    const Hit* describer = nullptr;
  };

  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

// Builds what `explain_hits` needs of the whole image. Any thread may call it, ahead of that.
void prepare(const module::Image& image);

// The hits are of one image, and a part of one array with all others that the types are used for.
// Returns why they cannot be analyzed, if it is not just for lack of debug info.
std::string explain_hits(std::span<Hit> hits, HitTypes& types, NameStyle names);

}  // namespace dverg::profile
