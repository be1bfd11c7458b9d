#include "capture/core_notes.h"

#include "elf/notes.h"

namespace dverg::capture {
namespace {

// struct elf_prstatus
CoreFile::Thread read_thread(Cursor note, const arch::CallingConvention& convention) {
  const std::uint64_t word = convention.word_size;
  note.skip(16 + (2 * word));  // the signal, and the pending and blocked ones
  const auto tid = note.read<std::int32_t>();
  note.skip(12 + (8 * word));  // parent, group and session; four times
  const Bytes all = Cursor(note).bytes(note.remaining());
  const Bytes words = note.bytes(convention.thread_registers.size() * word);
  return {tid,
          arch::read_registers(convention, convention.thread_registers, words),
          {.thread_pointer = thread_pointer_in(convention.architecture, all)}};
}

// struct elf_prpsinfo
void read_process(Cursor note, unsigned word, CoreNotes& notes) {
  note.skip(word == 8 ? 24 : 12);  // state, flags, user and group
  notes.pid = note.read<std::int32_t>();
  note.skip(12);  // parent, group and session
  const std::string_view name = as_text(note.bytes(16));
  notes.name = name.substr(0, name.find('\0'));
}

// siginfo_t
CoreFile::Signal read_signal(Cursor note, unsigned word) {
  const auto number = note.read<std::int32_t>();
  note.skip(4);  // errno
  const auto code = note.read<std::int32_t>();
  note.skip(word - 4);
  const std::uint64_t first = note.number(word);  // of a union
  return {number, code, first, static_cast<std::int32_t>(first)};
}

void read_auxiliary_vector(Cursor note, unsigned word, CoreNotes& notes) {
  while (!note.at_end()) {
    const std::uint64_t key = note.number(word);
    const std::uint64_t value = note.number(word);
    if (key == AT_NULL) return;
    if (key == AT_SYSINFO_EHDR) notes.vdso = value;
    if (key == AT_ENTRY) notes.entry = value;
  }
}

void read_files(Cursor note, unsigned word, CoreNotes& notes) {
  const std::uint64_t count = note.number(word);
  const std::uint64_t page_size = note.number(word);  // gcore says 1
  if (count > note.remaining() / (3 * word)) {
    note.fail(ErrorCode::malformed, "the list of mapped files is longer than its note");
  }
  for (Cursor ranges = note.take(count * 3 * word); !ranges.at_end();) {
    MemoryArea area;
    area.begin = ranges.number(word);
    area.end = ranges.number(word);
    area.offset = ranges.number(word) * page_size;
    area.name = note.string();
    if (area.begin < area.end) notes.files.push_back(std::move(area));
  }
}

}  // namespace

CoreNotes read_core_notes(const elf::File& core, const arch::CallingConvention& convention,
                          Warnings& warnings) {
  CoreNotes notes;
  const unsigned word = convention.word_size;
  bool is_from_kernel = false;
  for (const elf::Note& note : elf::read_notes(core)) {
    if (note.owner != "CORE" && note.owner != "LINUX") continue;
    warnings.guard([&] {
      Cursor data(core.whole(), note.data);
      switch (note.type) {
        case NT_PRSTATUS:
          notes.threads.push_back(read_thread(data, convention));
          break;
        case NT_ARM_PAC_MASK:  // follows its thread's status
          data.skip(8);        // the mask for pointers to data
          if (!notes.threads.empty()) notes.threads.back().signature_bits = data.u64();
          break;
        case NT_FPREGSET:  // so do these, the longer one last
        case NT_X86_XSTATE:
          if (!notes.threads.empty())
            notes.threads.back().extra.floating.assign(note.data.begin(), note.data.end());
          break;
        case NT_PRPSINFO:
          is_from_kernel = !notes.threads.empty();  // gcore starts with this note
          read_process(data, word, notes);
          break;
        case NT_SIGINFO:
          if (is_from_kernel && !notes.signal) notes.signal = read_signal(data, word);
          break;
        case NT_AUXV:
          read_auxiliary_vector(data, word, notes);
          break;
        case NT_FILE:
          read_files(data, word, notes);
          break;
      }
    });
  }
  return notes;
}

}  // namespace dverg::capture
