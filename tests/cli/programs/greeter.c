// A library with a constructor, and a variable for each thread.
#include <unistd.h>

__thread int greetings;

__attribute__((constructor)) static void prepare(void) { greetings = getpid() != 0; }

int greet(void) { return --greetings; }
