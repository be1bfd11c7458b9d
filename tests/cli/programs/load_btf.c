// Offers each file to the kernel as BTF. Prints "FILE|accepted", or "FILE|" and the kernel's reason.
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char data[1 << 24];
static char log_text[1 << 22];

int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    FILE* file = fopen(paths[i], "rb");
    if (file == NULL) return 1;
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.btf = (unsigned long)data;
    request.btf_size = fread(data, 1, sizeof data, file);
    if (syscall(SYS_bpf, BPF_BTF_LOAD, &request, sizeof request) >= 0) {
      printf("%s|accepted\n", paths[i]);
      continue;
    }
    request.btf_log_buf = (unsigned long)log_text;
    request.btf_log_size = sizeof log_text;
    request.btf_log_level = 1;
    syscall(SYS_bpf, BPF_BTF_LOAD, &request, sizeof request);
    size_t end = strlen(log_text);
    while (end != 0 && log_text[end - 1] == '\n') log_text[--end] = 0;
    const char* last = strrchr(log_text, '\n');
    printf("%s|%s\n", paths[i], last != NULL ? last + 1 : log_text);
  }
}
