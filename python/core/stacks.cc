// What profilers call often: symbolizing, unwinding, and the stacks of a recording.
#include "dverg/stacks.h"

#include "base/hash_map.h"
#include "bridge.h"
#include "dverg/crash.h"
#include "dverg/symbolizer.h"
#include "dverg/unwinder.h"
#include "stack_queue.h"

namespace dverg::python {

template <>
inline constexpr std::string_view choices<Architecture> = "x86-64 aarch64 i386";
template <>
inline constexpr std::string_view choices<StackFormat> = "text json folded pprof";
template <>
inline constexpr std::string_view choices<Value::Kind> =
    "unavailable integer hex boolean character enumerator floating string record array";

template <>
py::object to_record(const SymbolMatch& value) {
  static RecordClass record("Symbol");
  return record(value.name, value.address, value.size);
}

template <>
py::object to_record(const Registers& value) {
  py::dict named;
  for (unsigned number = 0; number < Registers::capacity; ++number) {
    const std::string_view spelled = register_name(value.architecture(), number);
    if (value.has(number) && !spelled.empty()) named[decode(spelled)] = *value.get(number);
  }
  return named;
}

template <>
py::object to_record(const Fault& value) {
  static RecordClass record("Fault");
  return record(value.description, value.action, value.cause, value.address, known(value.size),
                value.instruction_address, known(value.instruction), value.access,
                value.was_handled);
}

template <>
py::object to_record(const Crash& value) {
  static RecordClass record("Crash");
  return record(value.tid, value.signal, value.code, value.signal_name, known(value.reason),
                value.fault_address, value.sender, value.fault);
}

template <>
py::object to_record(const Value& value) {
  static RecordClass record("Value");
  py::object content = py::none();
  py::object text = known(value.text);
  if (value.kind == Value::Kind::record || value.kind == Value::Kind::array) {
    content = to_python(value.parts());
  } else if (value.kind == Value::Kind::string) {
    content = decode(value.text);
    text = py::none();
  } else if (value.kind == Value::Kind::floating) {
    content = py::float_(static_cast<double>(value.real));
  } else if (value.kind == Value::Kind::boolean) {
    content = py::bool_(value.number != 0);
  } else if (value.kind != Value::Kind::unavailable) {
    const py::object high =
        value.is_signed ? to_python(static_cast<std::int64_t>(value.high)) : to_python(value.high);
    content = (high << to_python(64)) | to_python(value.number);
  }
  return record(known(value.name), value.kind, content, text, value.is_cut);
}

template <>
py::object to_record(const FrameVariables& value) {
  static RecordClass record("FrameVariables");
  return record(value.values, value.arguments, known(value.why));
}

template <>
py::object to_record(const MappedModule& value) {
  static RecordClass record("MappedModule");
  return record(value.name, known(value.build_id), value.found, known(value.file),
                known(value.dwarf_file), known(value.problem));
}

template <>
py::object to_record(const StackSummary& value) {
  static RecordClass record("StackSummary");
  py::dict ends;
  for (std::size_t end = 0; end < value.ends.size(); ++end) {
    if (value.ends[end] != 0) ends[to_python(static_cast<StackEnd>(end))] = value.ends[end];
  }
  return record(value.samples, value.lost_samples, value.stacks, ends, value.guessed_stacks,
                value.notes);
}

template <>
StackOptions parse(py::handle object) {
  const Attributes given(object);
  StackOptions options{.vmlinux = given.path("vmlinux"),
                       .kallsyms = given.path("kallsyms"),
                       .executable = given.path("executable")};
  given.read("options", options.modules);
  given.read("pids", options.filter.pids);
  given.read("tids", options.filter.tids);
  given.read("thread_names", options.filter.thread_names);
  given.read("events", options.filter.events);
  given.read("since", options.filter.from);
  given.read("until", options.filter.until);
  given.read("names", options.names);
  given.read("inlines", options.inlines);
  given.read("variables", options.variables);
  return options;
}

namespace {

// Makes each object once. No iterator is held meanwhile, as another thread may then run.
template <class Key>
class Memo {
 public:
  template <class Make>
  py::object get(const Key& key, const Make& make) {
    if (const auto found = objects_.find(key); found != objects_.end()) return found->second;
    py::object made = make();
    objects_.emplace(key, made);
    return made;
  }

 private:
  HashMap<Key, py::object> objects_;
};

// Converts locations whose texts outlive it.
class LocationMaker {
 public:
  py::object text(std::string_view view) {
    if (view.empty()) return py::none();
    return texts_.get({view.data(), view.size()}, [&] { return decode(view); });
  }

  py::object frames(const Location& location) {
    static RecordClass record("Frame");
    return tuple_of(location.frames, [&](const Frame& frame) {
      return record(text(frame.function), text(frame.file), known(frame.line), known(frame.column),
                    frame.inlined, frame.discriminator, text(frame.declaration_file),
                    known(frame.declaration_line));
    });
  }

  static py::object symbol(const Location& location) {
    return to_python(location.symbol.name.empty() ? nullptr : &location.symbol);
  }

 private:
  Memo<std::pair<const char*, std::size_t>> texts_;
};

class Batch {
 public:
  Batch(std::vector<std::uint64_t> addresses, const Module& module, const SymbolizeOptions& options)
      : addresses_(std::move(addresses)),
        locations_(Symbolizer(module).symbolize(addresses_, options)) {}

  std::size_t size() const { return locations_.size(); }

  py::object slice(std::size_t begin, std::size_t end) {
    static RecordClass record("Location");
    end = std::min(end, size());
    begin = std::min(begin, end);
    const std::span part(locations_.begin() + static_cast<std::ptrdiff_t>(begin), end - begin);
    return tuple_of(part, [&](const Location& location) {
      // The frames lie in the order of their units, so each would be a cache miss.
      for (const Frame& frame : frames_near(begin + look_ahead)) {
        __builtin_prefetch(&frame.function);
        __builtin_prefetch(&frame.inlined);
      }
      return record(addresses_[begin++], maker_.frames(location), LocationMaker::symbol(location),
                    location.aliases, known(location.function_address));
    });
  }

 private:
  static constexpr std::size_t look_ahead = 8;

  std::span<const Frame> frames_near(std::size_t index) const {
    return index < size() ? locations_[index].frames : std::span<const Frame>();
  }

  std::vector<std::uint64_t> addresses_;
  Locations locations_;
  LocationMaker maker_;
};

std::unique_ptr<Batch> symbolize(const Module& module, Addresses& addresses, NameStyle names,
                                 bool inlines, bool lines, bool return_addresses, bool declarations,
                                 bool aliases) {
  return std::make_unique<Batch>(
      std::move(addresses.values), module,
      SymbolizeOptions{names, inlines, lines, return_addresses, declarations, aliases});
}

// Once the callback has raised, nothing more is read, so the walk ends.
class CallbackMemory : public Memory {
 public:
  CallbackMemory(py::handle callback, WithoutGil& gil, std::exception_ptr& failure)
      : callback_(callback), gil_(gil), failure_(failure) {}

  bool read(std::uint64_t address, std::span<std::uint8_t> into) const override {
    if (failure_) return false;
    bool is_read = false;
    gil_.acquire();
    try {
      is_read = call(address, into);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    gil_.release();
    return is_read;
  }

 private:
  bool call(std::uint64_t address, std::span<std::uint8_t> into) const {
    const py::tuple arguments = py::make_tuple(address, into.size());
    const py::object answer = checked(
        or_sleep_at_exit([&] { return PyObject_CallObject(callback_.ptr(), arguments.ptr()); }));
    if (answer.is_none()) return false;
    const Buffer buffer(answer);
    if (buffer.bytes().size() > into.size()) throw py::value_error("read() gave too many bytes");
    std::ranges::copy(buffer.bytes(), into.begin());
    return buffer.bytes().size() == into.size();
  }

  py::handle callback_;
  WithoutGil& gil_;
  std::exception_ptr& failure_;
};

// Each walk has its own `Unwinder`, so any thread, and the callback itself, may start another.
py::object unwind(const AddressSpace& space, Architecture architecture, py::handle registers,
                  std::uint64_t stack_address, py::handle stack, py::handle read,
                  std::uint64_t signature_bits, std::uint16_t max_frames, bool with_registers) {
  static RecordClass walk_record("Walk");
  static RecordClass frame_record("UnwoundFrame");
  const Buffer stack_buffer(stack);
  ThreadState thread{.registers = Registers(architecture),
                     .stack_address = stack_address,
                     .stack = stack_buffer.bytes(),
                     .signature_bits = signature_bits};
  for (const py::handle key : items_of(registers)) {
    const std::optional number = register_number(architecture, encode(key));
    if (!number) throw py::value_error("no such register: " + std::string(py::repr(key)));
    thread.registers.set(*number, to_unsigned(py::object(registers[key]), UINT64_MAX));
  }

  std::vector<StackFrame> frames(max_frames);
  std::vector<Registers> recovered(with_registers ? max_frames : 0, Registers(architecture));
  std::exception_ptr failure;
  WalkResult result;
  {
    WithoutGil gil;
    const CallbackMemory memory(read, gil, failure);
    if (!read.is_none()) thread.memory = &memory;
    result = Unwinder().walk(thread, space, frames, recovered);
  }
  if (failure) std::rethrow_exception(failure);

  std::size_t index = 0;
  const auto convert = [&](const StackFrame& frame) {
    return frame_record(frame.address, frame.instruction(), frame.origin, frame.is_signal_return,
                        with_registers ? &recovered[index++] : nullptr);
  };
  return walk_record(tuple_of(std::span(frames).first(result.frames), convert), result.end);
}

class StackSource {
 public:
  explicit StackSource(StackReader reader) : queue_(std::move(reader)) {}

  StackQueue& queue() { return queue_; }

  // Empty at the end.
  py::object next() {
    while (true) {
      const std::optional taken = without_gil([&] { return queue_.take(); });
      if (taken) return tuple_of(*taken, [&](const auto& each) { return convert(*each); });
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
  }

 private:
  py::object convert(const QueuedStack& queued) {
    static RecordClass record("Stack");
    const Stack& stack = queued.stack();
    std::size_t index = 0;
    const py::object frames = tuple_of(stack.frames, [&](const StackFrame& frame) {
      const bool is_kernel = index < stack.kernel_frames;
      return convert(frame, *stack.places[index++], is_kernel);
    });
    return record(stack.pid, stack.tid, known(stack.thread), known(stack.event), stack.time,
                  stack.cpu, stack.weight, stack.end, frames, stack.variables, stack.crash);
  }

  py::object convert(const StackFrame& frame, const CodePlace& place, bool is_kernel) {
    static RecordClass record("StackFrame");
    return frames_.get(
        {&place, frame.address, frame.origin, frame.is_signal_return, is_kernel}, [&] {
          return record(frame.address, maker_.text(place.module), place.file_address,
                        maker_.frames(place.location), LocationMaker::symbol(place.location),
                        frame.origin, frame.is_signal_return, is_kernel);
        });
  }

  StackQueue queue_;
  LocationMaker maker_;
  Memo<std::tuple<const CodePlace*, std::uint64_t, FrameOrigin, bool, bool>> frames_;
};

void define_spaces(py::module_& core) {
  using Builder = AddressSpaceBuilder;
  // The interpreter lock is what keeps a builder to one thread at a time.
  define<WithGil>(core, "builder_new", +[] { return std::make_unique<Builder>(); });
  define<WithGil>(
      core, "builder_copy",
      +[](const Builder& parent) { return std::make_unique<Builder>(parent); });
  define<WithGil>(core, "builder_map", &Builder::map);
  define<WithGil>(core, "builder_map_anonymous", &Builder::map_anonymous);
  define<WithGil>(core, "builder_unmap", &Builder::unmap);
  define<WithGil>(
      core, "builder_snapshot",
      +[](Builder& self) { return std::make_unique<AddressSpace>(self.snapshot()); });

  define<WithGil>(
      core, "space_locate", +[](const AddressSpace& self, std::uint64_t address) {
        const std::optional found = without_gil([&] { return self.locate(address); });
        if (!found) return py::object(py::none());
        return to_python(
            std::pair(to_python(std::make_unique<Module>(found->module)), found->address));
      });
  define<WithoutGil>(
      core, "space_of_process", +[](std::int32_t pid, const ModuleCache& cache) {
        return std::make_unique<AddressSpace>(AddressSpace::of_process(pid, cache));
      });
  define<WithGil>(core, "space_unwind", unwind);
}

void define_sources(py::module_& core) {
  define<WithoutGil>(
      core, "stacks_open", +[](const Path& file, const StackOptions& options) {
        return std::make_unique<StackSource>(StackReader::open(file.path, options));
      });
  define<WithoutGil>(
      core, "stacks_snapshot", +[](std::int32_t pid, const StackOptions& options) {
        return std::make_unique<StackSource>(StackReader::snapshot(pid, options));
      });
  define<WithGil>(core, "stacks_next", &StackSource::next);
  define<WithoutGil>(core, "stacks_stop", +[](StackSource& self) { self.queue().stop(); });
  define<WithoutGil>(
      core, "stacks_render",
      +[](StackSource& self, StackFormat format) { return Bytes{self.queue().render(format)}; });
  define<WithoutGil>(
      core, "stacks_modules", +[](StackSource& self) { return self.queue().modules(); });
  define<WithGil>(
      core, "stacks_summary", +[](StackSource& self) { return self.queue().summary(); });
  define<WithGil>(
      core, "stacks_take_warnings",
      +[](StackSource& self) { return self.queue().take_warnings(); });
}

}  // namespace

void define_stacks(py::module_& core) {
  define<WithoutGil>(core, "symbolize", symbolize);
  define<WithGil>(core, "batch_size", &Batch::size);
  define<WithGil>(core, "batch_slice", &Batch::slice);
  define<WithoutGil>(
      core, "symbol_at", +[](const Module& module, std::uint64_t address, NameStyle names) {
        return Symbolizer(module).symbol_at(address, names);
      });
  define_spaces(core);
  define_sources(core);
}

}  // namespace dverg::python
