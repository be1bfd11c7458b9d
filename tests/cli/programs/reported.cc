// Threads and a child process that recurse, inline and miss the cache, under awkward names.
// Usage: reported [MILLISECONDS]    (how long `churn` runs)

#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cstdlib>

struct alignas(64) link_t {
  char tag;
  link_t* next;
  char cold[112];
  long weight;
};

constexpr long link_count = 1 << 16;
link_t links[link_count];
volatile long sink;

// So the number of samples does not depend on the machine or its load.
[[gnu::noinline]] bool has_run(long milliseconds) {
  timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000 >= milliseconds;
}

template <typename T>
[[gnu::noipa]] T walk(link_t* link) {
  T sum = 0;  // </script><script>document.title = "run"</script> <!-- <script> &amp; BAD_BYTE
  for (long step = 0; step < link_count; step++) {
    link = &links[link->weight];  // @weight
    link = link->next;            // @next
    sum += link - links;
  }
  return sum;
}

[[gnu::always_inline]] inline void stir() {
  for (int step = 0; step < 300000; step++) sink = sink * 3 + step;  // @stir
}

[[gnu::noipa]] void descend(int depth) {
  depth == 0 ? stir() : descend(depth - 1);
  sink = 0;
}

[[gnu::noipa]] void churn() {
  for (int step = 0; step < 300000; step++) sink = sink * 5 + step;
}

void* worker(void*) {
  pthread_setname_np(pthread_self(), "</script><b>\xff");
  while (!has_run(100)) descend(5);
  return nullptr;
}

int main(int argc, char** argv) {
  if (fork() == 0) {
    while (!has_run(argc > 1 ? atol(argv[1]) : 60)) churn();
    return 0;
  }
  // Each load waits for the one before, so both fields get samples.
  for (long at = 0; at < link_count; at++) {
    links[at].weight = (at * 20021 + 1) % link_count;
    links[at].next = &links[(at * 30013 + 2) % link_count];
  }
  pthread_t thread;
  pthread_create(&thread, nullptr, worker, nullptr);
  while (!has_run(250)) walk<long>(links);
  pthread_join(thread, nullptr);
  wait(nullptr);
}
