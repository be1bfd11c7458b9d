#include "dwarf/line_index.h"

#include <vector>

namespace dverg::dwarf {
namespace {

constexpr unsigned rows_per_checkpoint = 16;

// Of the next row, which stands at the same address: it does so from any start.
bool states_address(const LineProgram& program, LineProgram::State state) {
  const std::uint64_t address = state.row.address++;
  bool is_stated = false;
  program.run(state, [&](const LineRow& row, const Cursor&) {
    is_stated = row.address == address;
    return false;
  });
  return is_stated;
}

}  // namespace

LineIndex::LineIndex(const LineProgram* program, const Context& context) : program_(program) {
  if (program == nullptr) return;
  const LineProgram::State start = program->start();
  if (start.rest.remaining() >> 32 != 0) {
    start.rest.fail(ErrorCode::limit, "the line table is larger than 4 GiB");
  }

  std::vector<Checkpoint> checkpoints;
  checkpoints.reserve(start.rest.remaining() / (std::size_t{4} * rows_per_checkpoint));
  std::vector<RangeIndex::Range> ranges;
  std::vector<std::uint32_t> starts{0};
  const auto close_sequence = [&](std::uint64_t end) {
    const std::uint32_t first = starts.back();
    if (first < checkpoints.size() && checkpoints[first].address < end &&
        context.code().holds(checkpoints[first].address)) {
      ranges.push_back(
          {checkpoints[first].address, end, static_cast<std::uint32_t>(ranges.size())});
      starts.push_back(static_cast<std::uint32_t>(checkpoints.size()));
    } else {
      checkpoints.resize(first);
    }
  };

  std::uint64_t last_address = 0;
  unsigned until_checkpoint = 0;
  bool wrapped = false;
  program->run(start, [&](const LineRow& row, const Cursor& rest) {
    if (row.end_sequence || row.address < last_address) [[unlikely]] {
      // Addresses fall in the sequence of a function discarded to -1, and all of it is dead.
      wrapped |= !row.end_sequence && !context.code().holds(last_address);
      close_sequence(wrapped ? 0 : std::max(row.address, last_address));
      until_checkpoint = 0;
      if (row.end_sequence) {
        last_address = 0;
        wrapped = false;
        return true;
      }
    }
    last_address = row.address;
    if (until_checkpoint-- == 0) {
      until_checkpoint = rows_per_checkpoint - 1;
      checkpoints.push_back({row.address, static_cast<std::uint32_t>(program->offset_of(rest)),
                             row.file, row.line, row.column, row.discriminator, row.is_statement,
                             row.prologue_end, row.epilogue_begin});
    }
    return true;
  });

  ranges_ = RangeIndex(ranges, context.arena());
  checkpoints_ = context.arena().copy(checkpoints);
  starts_ = context.arena().copy(starts);
}

LineRow LineIndex::row_at(Sequence sequence, std::uint64_t address) const {
  const Checkpoint& from =
      sequence[count_at_most(sequence, address, [](const Checkpoint& c) { return c.address; }) - 1];
  LineRow found{from.address, from.file, from.line, from.column, from.discriminator};
  program_->run(program_->resume(found, from.program_offset), [&](const LineRow& row, auto&) {
    if (row.address > address || row.address < found.address) return false;
    found = {row.address, row.file, row.line, row.column, row.discriminator};
    return true;
  });
  return found;
}

void LineIndex::run_from(Sequence sequence, std::uint64_t address,
                         const std::function<bool(const LineRow&, std::uint32_t)>& visit) const {
  const std::size_t before =
      address == 0
          ? 0
          : count_at_most(sequence, address - 1, [](const Checkpoint& c) { return c.address; });
  const Checkpoint& from = sequence[before == 0 ? 0 : before - 1];
  const LineRow first{from.address,      from.file,          from.line,
                      from.column,       from.discriminator, from.is_statement,
                      from.prologue_end, from.epilogue_begin};
  if (first.address >= address && !visit(first, 0)) return;
  LineProgram::State last = program_->resume(first, from.program_offset);
  std::uint32_t view = 0;
  program_->run(last, [&](const LineRow& row, const Cursor& rest) {
    if (row.address < last.row.address) return false;
    // Stating the address starts the count again, as where a function begins right after a row of
    // the one before.
    const bool counts = row.address >= address && row.address == last.row.address &&
                        !states_address(*program_, last);
    view = counts ? view + 1 : 0;
    last = {row, rest};
    return (row.address < address || visit(row, view)) && !row.end_sequence;
  });
}

}  // namespace dverg::dwarf
