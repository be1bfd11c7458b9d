// A library to preload, which lets a mishap strike at an exact moment. Variables say which.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

static void send_signal_of(const char* variable) {
  if (getenv(variable)) kill(getpid(), atoi(getenv(variable)));
}

void* mmap(void* at, size_t size, int protection, int flags, int file, off_t offset) {
  void* start = REAL(mmap)(at, size, protection, flags, file, offset);
  struct stat mapped, victim;
  const char* path = file >= 0 ? getenv("SHRINK_WHEN_MAPPED") : 0;
  if (path && !fstat(file, &mapped) && !stat(path, &victim) && mapped.st_ino == victim.st_ino)
    truncate(path, 0);
  return start;
}

ssize_t write(int file, const void* bytes, size_t size) {
  struct stat status;
  if (file > 2 && size > 1 && getenv("SIGNAL_IN_WRITE") && !fstat(file, &status) &&
      S_ISREG(status.st_mode)) {
    size = REAL(write)(file, bytes, size / 2);
    send_signal_of("SIGNAL_IN_WRITE");
    return size;
  }
  return REAL(write)(file, bytes, size);
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) {
  if (*offset != 0 && getenv("FULL_IN_COPY")) return errno = ENOSPC, -1;
  const ssize_t count = REAL(sendfile)(to, from, offset, (size + 1) / 2);
  send_signal_of("SIGNAL_IN_COPY");
  return count;
}

int open(const char* path, int flags, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, flags);
  if ((flags & O_TMPFILE) == O_TMPFILE && getenv("NO_TMPFILE")) return errno = EOPNOTSUPP, -1;
  return REAL(open)(path, flags, __builtin_va_arg(rest, int));
}
