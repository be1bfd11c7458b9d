// Turns the types of one or more files into dictionaries.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ctf/ctf.h"
#include "types/lowering.h"

namespace dverg::ctf {

struct LinkInput {
  std::string name;
  const types::Graph* graph;  // plain
};

// The first dictionary is the parent, and the only one if there is one input or no conflict. A name
// that has several definitions is a conflict. Each input that uses one gets a child of its name,
// with its definition and every type and symbol that leads to that, by pointer too. Throws `Error`
// if the inputs' pointer sizes differ.
std::vector<Dictionary> link(std::span<const LinkInput> inputs, types::LoweringReport& report);

}  // namespace dverg::ctf
