#include "profile/crash_report.h"

#include <array>

#include "base/format.h"
#include "profile/spelling.h"

namespace dverg {
namespace {

struct CauseWords {
  std::string_view name;
  std::string_view of_data;
  std::string_view of_code;
};

const CauseWords& words_for(FaultCause cause) {
  static constexpr auto all = std::to_array<CauseWords>({
      {"null_pointer", "through a null pointer", "a null pointer"},
      {"near_null", "through a null or nearly null pointer", "a nearly null pointer"},
      {"unmapped", "in unmapped memory", "unmapped memory"},
      {"non_canonical", "through a wild, non-canonical pointer", "a wild, non-canonical address"},
      {"misaligned", "at an address that is not aligned as the instruction needs", ""},
      {"read_only", "in read-only memory", ""},
      {"inaccessible", "in protected memory, such as a guard page", ""},
      {"not_executable", "", "memory that is not executable"},
      {"unbacked", "past the end of a mapped file, or in a page that it cannot supply",
       "a page that its file cannot supply"},
      {"stack_overflow", "past the end of the stack: a stack overflow", ""},
  });
  return all.at(static_cast<std::size_t>(cause));
}

std::string target_of(const Access& access) {
  if (access.fields.empty()) {
    return access.variable.empty()
               ? format("{} of type {}", counted(access.size, "byte"), access.type)
               : format("the variable {}", access.variable);
  }
  const std::string fields = profile::listed(access.fields, 4);
  std::string target = access.fields.size() == 1 ? format("{}.{}", access.type, fields)
                                                 : format("{}.{{{}}}", access.type, fields);
  if (!access.variable.empty()) target += format(" of {}", access.variable);
  return target;
}

}  // namespace

std::string_view name(FaultAction action) {
  constexpr std::array words{"read", "write", "call", "jump"};
  return words.at(static_cast<std::size_t>(action));
}

std::string_view name(FaultCause cause) { return words_for(cause).name; }

namespace profile {
namespace {

void add_access(JsonWriter& json, const Access& access) {
  json.begin_object();
  json.key("type").string(access.type);
  json.key("fields").begin_array();
  for (const std::string& field : access.fields) json.string(field);
  json.end_array();
  json.key("offset").number(access.offset);
  json.key("variable").string_or_null(access.variable);
  json.key("through").string_or_null(access.through);
  json.key("evidence").string(name(access.evidence));
  json.end_object();
}

void add_address(JsonWriter& json, std::optional<std::uint64_t> address) {
  address ? json.hex(*address) : json.null();
}

void add_fault(JsonWriter& json, const Fault& fault) {
  json.begin_object();
  json.key("description").string(fault.description);
  json.key("action").string(name(fault.action));
  json.key("cause").string(name(fault.cause));
  json.key("address").hex(fault.address);
  json.key("size").number_or_null(fault.size);
  add_address(json.key("instruction_address"), fault.instruction_address);
  json.key("instruction").string_or_null(fault.instruction);
  json.key("handled").boolean(fault.was_handled);
  json.key("access");
  fault.access ? add_access(json, *fault.access) : void(json.null());
  json.end_object();
}

}  // namespace

std::string describe(const Fault& fault) {
  const CauseWords& words = words_for(fault.cause);
  if (fault.action == FaultAction::jump) return format("jumps or returns to {}", words.of_code);

  // The weaker kinds of evidence are inferences from the code around the access.
  const bool is_stated = fault.access && fault.access->evidence <= AccessEvidence::call;
  const std::string target = fault.access ? target_of(*fault.access) : "";
  if (fault.action == FaultAction::call) {
    if (target.empty()) return format("calls {}", words.of_code);
    return format("calls {}, {}taken from {}", words.of_code, is_stated ? "" : "probably ", target);
  }
  std::string text = format("{}s {} {}", name(fault.action),
                            is_stated ? target : counted(fault.size, "byte"), words.of_data);
  if (!fault.access) return text;
  if (!is_stated) return format("{}; probably {}", text, target);
  if (!fault.access->through.empty()) text += format(" (from {})", fault.access->through);
  return text;
}

std::string crash_paragraph(const Crash& crash) {
  std::string text = format("thread {} got {}: {}", crash.tid, crash.signal_name, crash.reason);
  if (crash.sender) text += format(", from process {}", *crash.sender);
  if (crash.fault_address) text += format(", at {:#x}", *crash.fault_address);
  if (const std::optional<Fault>& fault = crash.fault) {
    text += fault->was_handled ? "\n  before that, a signal handler took a fault:\n  " : "\n  ";
    text += printable(fault->description);
    if (fault->address != crash.fault_address)
      text += format("; the address is {:#x}", fault->address);
    if (fault->instruction_address) {
      text += format("\n  {:#018x}: {}", *fault->instruction_address, fault->instruction);
    }
  }
  return text + "\n\n";
}

void add_crash(JsonWriter& json, const Crash& crash) {
  json.begin_object();
  json.key("signal").number(crash.signal);
  json.key("signal_name").string(crash.signal_name);
  json.key("code").number(crash.code);
  json.key("reason").string(crash.reason);
  add_address(json.key("fault_address"), crash.fault_address);
  json.key("sender").number_or_null(crash.sender.value_or(0));
  json.key("fault");
  crash.fault ? add_fault(json, *crash.fault) : void(json.null());
  json.end_object();
}

}  // namespace profile
}  // namespace dverg
