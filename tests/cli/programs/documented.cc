// Has every name that the examples of the manual and of --help mention.
#include <unistd.h>

#include <cstring>
#include <vector>

struct node { int id; node *next; const char *label; int key; };
struct order { char side; long id; char state; };
struct inner { int a, b; };
struct job { long due; };
struct Line { long price; };
struct Order { Line lines[2]; long total(); };
struct Till { int cash; int get(); };
struct Cache { long size; long get(int key); };
struct Request { const char *path; };
struct Server { void handle(Request *request); };
struct Entry { int hits; };
struct qstr { const char *name; };
struct dentry { qstr d_name; };
struct file { struct { struct dentry *dentry; } f_path; long f_pos; int f_flags; };
struct sock { struct { char skc_state; } __sk_common; };
struct task_struct { int pid; } task;
order an_order;
inner an_inner;
sock a_sock;
std::vector<int> numbers(3);
volatile long sink;

long Order::total() { return lines[0].price + lines[1].price; }
int Till::get() { return cash; }
long Cache::get(int key) { return size + key; }
void Server::handle(Request *request) { sink = *request->path; }
int walk(node *node, int depth) { return node->id + depth; }
int mixed(int before, double real, short after) { return before + (int)real + after; }
int step(int number, const char *word) { return number + *word; }
extern "C" long vfs_read(file *file) { return file->f_pos += file->f_flags; }
extern "C" void do_exit(sock *socket) { socket->__sk_common.skc_state = 1; }

int parse(const char *text, int key, Entry *entry);
int work(int count);
void schedule(job *job);

int main(int count, char **words) {
  node first{1, &first, "head", 2};
  Entry entry{101};
  Request request{"/"};
  job next{};
  do {
    for (int round = 0; round < 10'000'000; ++round) first.key += first.next->id;
    sink = walk(&first, 1) + step(2, "echo") + parse("x", 1, &entry) + work(1);
    Server().handle(&request);
    schedule(&next);
  } while (count > 1 && std::strcmp(words[1], "serve") == 0 && usleep(20'000) == 0);
}

#line 10 "main.c"
void schedule(job *job) {
  sink = 1;
  sink = job->due;
#line 119 "main.c"
  long total = sink;
  sink = total;
}
#line 119 "parser.c"
int parse(const char *text, int key, Entry *entry) {
  sink = *text;
#line 120 "cache.cc"
  return key + entry->hits;
}
#line 40 "till.c"
int work(int count) {
  sink = count;
  sink = sink + 1;
#line 50 "orders.cc"
  return count;
}
