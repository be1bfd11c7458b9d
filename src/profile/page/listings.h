// The instructions of the hottest functions, each with what it touches.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profile/findings.h"
#include "profile/page/catalog.h"

namespace dverg::profile::page {

// It borrows the findings.
class Listings {
 public:
  explicit Listings(const Findings& findings);

  // The tasks may run side by side. Each analyzes the functions of one module.
  std::size_t tasks() const { return modules_.size(); }
  void run(std::size_t task);

  // The member "listings". `numbers` has the page's number for each place.
  void write(JsonWriter& json, std::span<const std::uint32_t> numbers, Catalog& catalog) const;

  struct Touch {
    std::string_view kind{};
    std::string type{};
    std::string path{};
    std::string variable{};
  };
  struct Instruction {
    CodePlace code{};
    std::string text{};
    std::vector<Touch> touches{};
    const Place* place = nullptr;  // if samples landed on it
    std::uint64_t blamed = 0;      // the samples that the analysis of fields gave it
    bool follows_gap = false;
  };
  struct Module {
    const module::Image* image = nullptr;
    std::vector<std::uint64_t> functions{};  // an address in each
    HashMap<std::uint64_t, const Place*> sampled{};
    HashMap<std::uint64_t, std::uint64_t> blamed{};
    std::vector<std::vector<Instruction>> listings{};
  };

 private:
  Arena storage_;
  std::vector<Module> modules_;
};

}  // namespace dverg::profile::page
