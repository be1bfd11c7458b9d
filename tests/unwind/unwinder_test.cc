// What real programs do not reach. tests/cli/test_unwinder.py steps through those.
#include "unwind/unwinder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ucontext.h>

#include <random>
#include <thread>

#include "support/modules.h"
#include "unwind/stage.h"

namespace dverg::test {
namespace {

using Words = std::vector<std::uint64_t>;
constexpr std::uint64_t top = Stage::top;
constexpr std::uint64_t elsewhere = 0x6000'0000;

// Each label that starts with in_ is a return address.
constexpr std::string_view x86_64_source = R"(
  begin start; .cfi_undefined rip; call plain; in_start: hlt; end
  begin leaf; ret; end
  begin plain; push %rax; .cfi_def_cfa_offset 16; call leaf; in_plain: hlt; end
  begin linked
    push %rbp; .cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa rbp, 16
    call leaf; in_linked: hlt
  end
  begin saves_rbx
    push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16; call leaf; in_saves_rbx: hlt
  end
  begin by_rbx; .cfi_def_cfa rbx, 8; call leaf; in_by_rbx: hlt; end
  begin by_rax; .cfi_def_cfa rax, 8; call leaf; in_by_rax: hlt; end
  begin stuck; .cfi_def_cfa_offset 0; .cfi_offset rip, 0; call leaf; in_stuck: hlt; end
  begin backwards; .cfi_def_cfa_offset 0; hlt; end
  begin bad_expression; .cfi_escape 0x0f, 1, 0x22; hlt; end
  begin endless_expression; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; hlt; end
  begin bad_instruction; .cfi_escape 0x0b; hlt; end
  begin __start_context; hlt; end
  .type bare, %function
  bare: push %rbp; mov %rsp, %rbp; call leaf; in_bare: hlt
  .size bare, . - bare
  .type late, %function
  late: .skip 100, 0x90; before_late: push %rbp; mov %rsp, %rbp; call leaf; in_late: hlt
  .size late, . - late
  begin checks; cmp %rdx, %rcx; end
  padding: .nops 11; more_padding: .nops 3
  begin copies; ret; end
  trampoline: mov $15, %rax; syscall
)";

class Unwinding : public testing::Test {
 protected:
  std::string walk(std::string_view label, const Words& words, std::uint64_t frame_pointer = 0) {
    return at.walk(at.thread(at[label], words, frame_pointer));
  }
  std::string follow(const Words& chain, std::size_t room = 8) const {
    std::vector<StackFrame> frames(room);
    return at.spell(frames, unwind::Unwinder().follow(chain, at.space().state(), frames));
  }
  // What the kernel leaves above a handler's return address.
  static Words signal_context(std::uint64_t address, std::uint64_t stack_pointer) {
    ucontext_t context{};
    context.uc_mcontext.gregs[REG_RIP] = static_cast<greg_t>(address);
    context.uc_mcontext.gregs[REG_RSP] = static_cast<greg_t>(stack_pointer);
    return {reinterpret_cast<std::uint64_t*>(&context),
            reinterpret_cast<std::uint64_t*>(&context.uc_sigmask)};
  }

  static Stage& shared() {
    static Stage stage(Architecture::x86_64, x86_64_source);
    return stage;
  }
  Stage at = shared();
  // Its second caller needs the rbx that its first one saved.
  const Words mixed{at["in_plain"],  0,        at["in_saves_rbx"], top + 48, at["in_by_rbx"], 0,
                    at["in_linked"], top + 72, at["in_bare"],      0,        at["in_start"]};
  static constexpr std::uint64_t mixed_frame_pointer = top + 56;
  static constexpr std::string_view mixed_stack =
      "leaf in_plain in_saves_rbx in_by_rbx in_linked in_bare in_start*: root";
};

TEST_F(Unwinding, RecoversARegisterThatQuickStepsDropped) {
  EXPECT_EQ(walk("leaf", mixed, mixed_frame_pointer), mixed_stack);
}

TEST_F(Unwinding, DumpCutAtAnyLengthGivesAPrefix) {
  ThreadState thread = at.thread(at["leaf"], mixed, mixed_frame_pointer);
  const std::span whole = thread.stack;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    // A block of its own, so that a sanitizer sees a read past the end.
    const std::vector<std::uint8_t> cut(whole.data(), whole.data() + size);
    thread.stack = cut;
    const std::string stack = at.walk(thread);
    EXPECT_THAT(stack, testing::EndsWith(": stack_dump_too_short"));
    EXPECT_TRUE(mixed_stack.starts_with(stack.substr(0, stack.find(':')) + " ")) << stack;
  }
}

TEST_F(Unwinding, StopsWhereThereIsNoRoom) {
  const Words words{at["in_plain"], 0, at["in_start"]};
  const ThreadState thread = at.thread(at["leaf"], words);
  EXPECT_EQ(at.walk(thread, 3), "leaf in_plain in_start: root");
  EXPECT_EQ(at.walk(thread, 2), "leaf in_plain: too_deep");
  EXPECT_EQ(at.walk(thread, 1), "leaf: too_deep");
  EXPECT_EQ(at.walk(thread, 0), ": too_deep");
}

TEST_F(Unwinding, NeedsAProgramCounterAndAStackPointer) {
  EXPECT_EQ(at.walk({Registers(Architecture::x86_64)}), ": not_recorded");
  ThreadState thread = at.thread(at["leaf"], mixed);
  thread.registers.forget(*register_number(Architecture::x86_64, "rsp"));
  EXPECT_EQ(at.walk(thread), "leaf: no_unwind_info");
}

TEST_F(Unwinding, ScratchRegistersDoNotSurviveACall) {
  ThreadState thread = at.thread(at["in_by_rax"], mixed);
  thread.registers.set(0, top + 80);
  EXPECT_EQ(at.walk(thread), "in_by_rax in_start: root");
  const Words words{at["in_by_rax"], at["in_start"]};
  thread = at.thread(at["leaf"], words);
  thread.registers.set(0, top + 8);
  EXPECT_EQ(at.walk(thread), "leaf in_by_rax: no_unwind_info");
}

TEST_F(Unwinding, EndsAtLoops) {
  EXPECT_EQ(walk("leaf", {at["in_stuck"], at["in_stuck"]}), "leaf in_stuck: loop");
  EXPECT_EQ(walk("in_linked", {top, at["in_linked"]}, top), "in_linked in_linked: loop");
  EXPECT_EQ(walk("in_bare", {0, top + 8, at["in_bare"]}, top + 8), "in_bare: loop");
  EXPECT_EQ(walk("trampoline", signal_context(at["trampoline"], top)), "trampoline: loop");
}

TEST_F(Unwinding, EndsAtAReturnAddressThatIsNotCode) {
  EXPECT_EQ(walk("leaf", {at["in_plain"], 0, 0x4141}), "leaf in_plain: bad_return_address");
  EXPECT_EQ(walk("leaf", {0}), "leaf: bad_return_address");
}

TEST_F(Unwinding, StopsAtAFunctionThatIsReturnedTo) {
  EXPECT_EQ(walk("leaf", {at["__start_context"], at["in_start"]}), "leaf __start_context: root");
  EXPECT_EQ(walk("leaf", {at["linked"], at["in_start"]}), "leaf linked: no_unwind_info");
}

TEST_F(Unwinding, RunsThroughPaddingIntoTheNextFunction) {
  for (const std::string label : {"padding", "more_padding"}) {
    EXPECT_EQ(walk(label, {at["in_start"]}), label + " in_start: root");
  }
}

TEST_F(Unwinding, FindsALatePrologueOnlyBeforeACall) {
  const Words words{at["in_late"], 0, at["in_start"]};
  EXPECT_EQ(walk("leaf", words, top + 8), "leaf in_late in_start*: root");
  EXPECT_EQ(walk("before_late", {0, 0, at["in_start"]}, top + 8), "before_late: no_unwind_info");
}

TEST_F(Unwinding, LeavesACallThroughABadPointer) {
  EXPECT_EQ(at.walk(at.thread(0, {at["in_start"]})), "? in_start: root");
  EXPECT_EQ(at.walk(at.thread(0, {at["leaf"]})), "?: no_unwind_info");

  Words words = signal_context(0, 0);
  words = signal_context(0, top + (words.size() * 8));
  words.push_back(at["in_start"]);
  EXPECT_EQ(walk("trampoline", words), "trampoline ? in_start: root");
}

TEST_F(Unwinding, LeavesAnonymousCodeByFramePointer) {
  at.mappings.map_anonymous(elsewhere, elsewhere + 0x1000);
  const std::uint64_t jitted = elsewhere + 0x10;
  const Words words{jitted, top + 24, jitted, 0, at["in_start"]};
  EXPECT_EQ(walk("leaf", words, top + 8), "leaf ? ?* in_start*: root");
  for (const std::uint64_t frame_pointer : Words{0, top + 9, top - 16, top + (64 << 20)}) {
    EXPECT_EQ(walk("leaf", words, frame_pointer), "leaf ?: no_unwind_info") << frame_pointer;
  }
  // No call comes before this address.
  EXPECT_EQ(walk("leaf", {jitted, 0, at["plain"] + 1}, top + 8), "leaf ?: no_unwind_info");
}

TEST_F(Unwinding, SaysThatAFileIsMissing) {
  module::AddressSpaceBuilder mappings;
  mappings.map(at.space().state().mappings()[0]);
  mappings.map({elsewhere, elsewhere + 0x1000, 0,
                std::make_shared<module::Image>(module::Image::Kind::file, "gone", "", nullptr)});
  const Words words{elsewhere + 0x10, 0, at["in_start"]};
  StackFrame frames[8];
  const WalkResult result =
      unwind::Unwinder().walk(at.thread(at["leaf"], words, top + 8), *mappings.snapshot(), frames);
  EXPECT_EQ(at.spell(frames, result), "leaf ?: file_missing");
  EXPECT_EQ(frames[1].mapping, 1);
}

TEST_F(Unwinding, DamagedUnwindInfoCostsOnlyItsFunction) {
  for (const std::string label : {"bad_expression", "endless_expression", "bad_instruction"}) {
    EXPECT_EQ(walk(label, {at["in_start"]}), label + ": no_unwind_info");
    EXPECT_THAT(warnings_of(at.module()), testing::Contains(testing::HasSubstr(".eh_frame")));
  }
  EXPECT_EQ(walk("leaf", {at["in_start"]}), "leaf in_start: root");
}

TEST_F(Unwinding, RefusesAReturnAddressBelowTheStackPointer) {
  const Words words{at["in_start"], 0};
  ThreadState thread = at.thread(at["backwards"], words);
  thread.stack_address -= 8;
  EXPECT_EQ(at.walk(thread), "backwards: loop");
}

TEST_F(Unwinding, FollowsACallChainWhileItMakesSense) {
  EXPECT_EQ(follow({at["leaf"], at["in_linked"], at["in_start"]}),
            "leaf in_linked* in_start: root");
  EXPECT_EQ(follow({at["in_linked"], at["in_plain"], at["in_start"]}),
            "in_linked in_plain in_start*: root");
  EXPECT_EQ(follow({at["leaf"], at["in_linked"]}), "leaf in_linked*: call_chain_ended");
  EXPECT_EQ(follow({at["leaf"], 0x4141, at["in_start"]}), "leaf: call_chain_ended");
  EXPECT_EQ(follow({0x4141}), "?: call_chain_ended");
  EXPECT_EQ(follow({at["leaf"], at["in_linked"]}, 1), "leaf: too_deep");
  EXPECT_EQ(follow({}), ": not_recorded");
}

TEST(Aarch64Chains, HaveAGapOnlyAfterAFunctionWithoutARecord) {
  const Stage at(Architecture::aarch64, R"(
    begin start; .cfi_undefined x30; bl linked; in_start: brk 0; end
    begin leaf; ret; end
    begin linked
      stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24
      mov x29, sp; bl leaf; in_linked: brk 0
    end
  )");
  const Words chain{at["leaf"], at["in_linked"], at["in_start"]};
  StackFrame frames[4];
  EXPECT_EQ(at.spell(frames, unwind::Unwinder().follow(chain, at.space().state(), frames)),
            "leaf in_linked* in_start: root");
}

// `Stage::walk` compares the two.
TEST_F(Unwinding, QuickAndFullWalksAgreeOnRandomStacks) {
  Words choices{0, at["leaf"], at["trampoline"], at["bare"]};
  for (const char* label : {"in_start", "in_plain", "in_linked", "in_saves_rbx", "in_by_rbx",
                            "in_by_rax", "in_stuck", "in_bare"}) {
    choices.push_back(at[label]);
  }
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto word = [&] {
    return random() % 3 == 0 ? top + (random() % 40 * 8) - 16 : choices[random() % choices.size()];
  };
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    Words words(random() % 40);
    std::ranges::generate(words, word);
    const std::uint64_t address = word();
    at.walk(at.thread(address, words, word()));
  }
}

TEST_F(Unwinding, ThreadsShareAModuleFromItsFirstUse) {
  const Stage fresh(Architecture::x86_64, x86_64_source);
  const ThreadState thread = at.thread(at["leaf"], mixed, mixed_frame_pointer);
  std::vector<std::jthread> walkers(4);
  for (std::jthread& walker : walkers) {
    walker = std::jthread([&] {
      for (int round = 0; round < 50; ++round) EXPECT_EQ(fresh.walk(thread), mixed_stack);
    });
  }
}

TEST(UnwindingGo, KnowsTheRuntimeByItsNames) {
  const Stage at(Architecture::x86_64, R"(
    .pushsection .go.buildinfo, "a"; .byte 0; .popsection
    .cfi_sections .debug_frame
    begin runtime.goexit.abi0; nop; in_goexit: hlt; end
    begin runtime.systemstack; call leaf; in_systemstack: hlt; end
    begin runtime.asyncPreempt; ret; .cfi_def_cfa_offset 64; hlt; end
    begin leaf; ret; end
  )");
  EXPECT_EQ(at.walk(at.thread(at["leaf"], {at["in_systemstack"], at["in_goexit"]})),
            "leaf in_systemstack: stack_switched");
  EXPECT_EQ(at.walk(at.thread(at["runtime.asyncPreempt"], {at["leaf"], at["in_goexit"]})),
            "runtime.asyncPreempt leaf in_goexit: root");
}

TEST(UnwindingAarch64, StripsSignaturesAndEndsAtLoops) {
  const Stage at(Architecture::aarch64, R"(
    begin start; .cfi_undefined x30; bl linked; in_start: brk 0; end
    begin linked
      stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24
      mov x29, sp; bl bare; in_linked: brk 0
    end
    .type bare, %function
    bare: stp x29, x30, [sp, -16]!; mov x29, sp; bl bare; in_bare: brk 0
    .size bare, . - bare
  )");
  constexpr std::uint64_t signature = 0x0035'0000'0000'0000;
  const Words words{top + 16, at["in_linked"] | signature, 0, at["in_start"] | signature};
  ThreadState thread = at.thread(at["in_bare"], words, top);
  EXPECT_EQ(at.walk(thread), "in_bare in_linked* in_start*: root");
  thread.signature_bits = 0x007f'0000'0000'0000;
  EXPECT_EQ(at.walk(thread), "in_bare in_linked* in_start*: root");
  thread.signature_bits = 0x0070'0000'0000'0000;
  EXPECT_EQ(at.walk(thread), "in_bare: no_unwind_info");

  EXPECT_THAT(at.walk(at.thread(at["in_bare"], {top + 16, at["in_bare"], top, at["in_bare"]}, top)),
              testing::EndsWith(": loop"));
}

TEST(UnwindingAarch64, EndsWhereThereIsNoInstruction) {
  const Stage at(Architecture::aarch64, R"(
    .type bare, %function
    bare: stp x29, x30, [sp, -16]!; mov x29, sp; in_bare: brk 0
    .size bare, . - bare
  )");
  const Words words{0, at["in_bare"]};
  for (const std::uint64_t offset : {1, 2, 3, 9})
    EXPECT_EQ(at.walk(at.thread(at["bare"] + offset, words, top)), "?: no_unwind_info");
}

}  // namespace
}  // namespace dverg::test
