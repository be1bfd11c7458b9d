// MARK(n) leaves a word in the code that the tests find by its value, without any debug info.
// The word is no instruction, so a marked program is never run. The assembler starts a line row
// only at an instruction, hence the nop.
#define MARK(n) __asm__ volatile("nop\n.long 0x5ca1ab00 + " #n)

#define INLINED inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
