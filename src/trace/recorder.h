// Gathers what the values at one address are made of, and chooses the fetches that record it.
#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "trace/inputs.h"

namespace dverg::trace {

// Where a register's value at the function's entry is to be found.
struct EntrySource {
  std::uint32_t probe = 0;
  std::uint32_t position = 0;  // among the registers that it records
};

// A refusal's reason as it reads between angle brackets: "in xmm0", for "is in xmm0".
std::string_view without_verb(std::string_view reason);

// It borrows the probe and the program, and fills both.
class Recorder final : public variables::ValueRequests {
 public:
  // Takes a register's DWARF number. It may throw `Refusal`.
  using FindEntry = std::function<EntrySource(std::uint64_t number)>;

  // `frame` is the call frame address at the probe. It may be unknown.
  Recorder(KernelProbe& probe, InputProgram& program, variables::Term frame, FindEntry find_entry);

  std::uint32_t number(const variables::Term& term) override;
  std::uint32_t text(const variables::TextRequest& request) override;
  // Stand-ins for what only the kernel can work out: the number that a source such as "%di" gives,
  // and the address from which one such as "+8(%di)" or "@jiffies" reads.
  variables::Term raw_number(std::string_view source);
  variables::Term raw_address(std::string_view source);

  // Until it is called with no reason, the registers that hold a function's result are unknown.
  void withhold_result(std::string_view reason) { why_no_result_ = reason; }

  // False if something did not fit into the kernel's limits. The first requests are served first.
  bool finish();

 private:
  using Step = InputProgram::Step;
  struct Raw {
    enum class Kind : std::uint8_t { number, symbol, verbatim };
    Kind kind;
    std::string source;
  };
  // Bytes that are wanted at a base: by a step or a text.
  struct Want {
    std::size_t base;  // among `bases_`
    std::int64_t begin;
    std::uint32_t size;
    std::uint32_t index;
    bool is_text = false;
    bool is_bytewise = false;
  };
  struct Base {
    variables::Term term;
    std::uint32_t number;
  };

  std::uint32_t compile(const variables::Term& term);
  std::uint32_t add_step(const Step& step);
  std::uint32_t add_constant(std::uint64_t number, std::string_view why = {});
  std::string_view keep(const probe::Refusal& refusal);
  const Raw* raw_of(const variables::Term& term) const;
  std::string word(const variables::Term& term) const;
  std::string memory(const variables::Term& address) const;
  Want locate(const variables::Term& address, std::uint32_t size);

  bool is_always_there(const variables::Term& base, std::int64_t begin, std::int64_t end) const;
  bool admit(std::span<const probe::Fetch> fetches);
  void add_block(std::span<const Want> wants, std::int64_t end);
  void add_blocks();
  void add_strings();

  KernelProbe* probe_;
  InputProgram* program_;
  probe::FetchWriter writer_;
  variables::Term frame_;
  FindEntry find_entry_;
  std::string_view why_no_result_;
  std::vector<Raw> raws_;
  std::vector<Base> bases_;
  std::vector<Want> wants_;
  std::vector<std::pair<std::uint32_t, std::string>> string_texts_;  // with their sources
  std::vector<std::string> witnesses_;
  std::map<std::string, std::uint32_t> words_;
  std::map<std::pair<std::uint64_t, std::string_view>, std::uint32_t> constants_;
  std::map<std::tuple<Step::Kind, dwarf::Op, unsigned, std::uint32_t, std::uint32_t, std::uint64_t>,
           std::uint32_t>
      steps_;
  // What is left of the kernel's limits, after the tag and the last string.
  std::size_t fetches_left_ = probe::kernel_limits::arguments - 2;
  std::size_t bytes_left_ = probe::kernel_limits::record_bytes - 64;
  std::size_t line_left_ = 0;
  bool has_fitted_ = true;
};

}  // namespace dverg::trace
