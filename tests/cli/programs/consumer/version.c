#include <dverg/dverg.h>
#include <stdio.h>

int main(void) { return puts(dverg_version()) < 0; }
