// Crashes in the way that its argument names. It is both C and C++.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))
// The compiler cannot see the value, so it cannot see the fault either.
#define HIDDEN(type, value) ((type)hide((long)(value)))

struct Conn {
  int id;
  long flags;
  long bytes;
  int (*close)(int);
};
struct Server {
  long port;
  struct Conn* conn;
};

static const long wild = 0x123456789000;
static const long poison = 0x6b6b6b6b6b6b6b6b;
static const struct Conn constant = {1, 2, 3, 0};
static struct Conn good;

APART long hide(long value) {
  volatile long kept = value;
  return kept;
}

APART void store(struct Conn* conn, long bytes) { conn->bytes = bytes; }
APART long fetch(struct Server* server) { return server->conn->flags; }
APART int shut(struct Conn* conn) { return conn->close(7) + 1; }

APART int shut_with(long function) {
  good.close = HIDDEN(int (*)(int), function);
  return shut(HIDDEN(struct Conn*, &good));
}

APART void copy(long to, long from) {
  __asm__ volatile("movsq" : "+D"(to), "+S"(from) : : "memory");
}

APART long recurse(long depth) {
  volatile char room[200];
  room[0] = (char)depth;
  return hide(depth < 0) ? 0 : recurse(depth + 1) + room[0];
}

static void* overflow_thread(void* unused) { return (char*)unused + recurse(0); }
static void* null_thread(void* conn) {
  store((struct Conn*)conn, hide(1));
  return 0;
}

static void in_thread(void* (*function)(void*)) {
  pthread_t thread;
  pthread_create(&thread, 0, function, 0);
  pthread_join(thread, 0);
}

static void abort_handler(int number) { number != 0 ? abort() : (void)0; }
static void raise_handler(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static long map(int protection, int file) {
  return (long)mmap(0, 8192, protection, MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
}

// Its `bytes` lies half in a good page and half in a protected one.
static long straddling(void) {
  const long pages = map(PROT_READ | PROT_WRITE, -1);
  mprotect((void*)(pages + 4096), 4096, PROT_NONE);
  return pages + 4096 - 20;
}

#define SCENE(name) if (strcmp(argv[argc - 1], name) == 0)
#define STORE(address) store(HIDDEN(struct Conn*, address), hide(1))

int main(int argc, char** argv) {
  struct Server server = {80, 0};
  SCENE("null_write") STORE(0);
  SCENE("null_read") return (int)fetch(HIDDEN(struct Server*, &server));
  SCENE("null_in_thread") in_thread(null_thread);
  SCENE("small") STORE(1);
  SCENE("wild") STORE(wild);
  SCENE("poison") STORE(poison);
  SCENE("read_only") STORE(&constant);
  SCENE("straddle") STORE(straddling());
  SCENE("empty_file") STORE(map(PROT_WRITE, open("empty", O_RDWR | O_CREAT, 0600)));
  SCENE("overflow") return (int)recurse(0);
  SCENE("thread_overflow") in_thread(overflow_thread);
  SCENE("null_call") return shut_with(0);
  SCENE("wild_call") return shut_with(wild);
  SCENE("poison_call") return shut_with(poison);
  SCENE("data_call") return shut_with((long)&good);
  SCENE("null_table") return shut(HIDDEN(struct Conn*, 0));
  SCENE("null_jump") __asm__ volatile("push %0; jmp *%0" : : "r"(hide(0)));
  SCENE("copy_from") copy((long)&good, 0);
  SCENE("copy_to") copy((long)&constant, (long)&good);
  SCENE("copy_both") copy(poison, poison);
  SCENE("misaligned") __asm__ volatile("movaps %%xmm0, (%0)" : : "r"(hide((long)&good + 1)));
  SCENE("smashed") __asm__ volatile("push %0; ret" : : "r"(poison));
  SCENE("privileged") __asm__ volatile("hlt");
  SCENE("divide") return (int)(hide(1) / hide(0));
  SCENE("abort") abort();
  SCENE("kill") kill(getpid(), SIGSEGV);
  SCENE("handler_aborts") signal(SIGSEGV, abort_handler), STORE(0);
  SCENE("handler_raises") signal(SIGSEGV, raise_handler), STORE(0);
  SCENE("no_room") return signal(SIGSEGV, abort_handler), (int)recurse(0);
  SCENE("handler_without_fault") signal(SIGSEGV, abort_handler), raise(SIGSEGV);
  return 0;
}
