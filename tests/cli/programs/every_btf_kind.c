// For the BPF target, clang describes this with all 19 kinds of BTF.
#define TAG(text) __attribute__((btf_decl_tag(text)))

enum level { below = -1, above = 1 };
enum reach { far = 1ull << 63 };
union unseen;
typedef struct probe {
  volatile int hits TAG("counter");
  unsigned char kind : 3, state : 4;
  enum level level;
  enum reach reach;
  double mean;
  short grid[6];
  const char* restrict label;
  int __attribute__((btf_type_tag("user"))) * target;
  union unseen* unseen;
  union {
    _Bool on;
    long raw;
  };
} TAG("whole") probe_t;

probe_t first_probe TAG("variable") = {1};

TAG("function") int fire(probe_t* probe, int times TAG("parameter")) { return probe->hits + times; }
