// Built twice. The two units agree on `struct hidden`, but not on `struct twofold`.
struct hidden { long padding; int code; };
static int own __attribute__((used)) = 12;
static int twice __attribute__((used)) = 13;

#ifdef SECOND
struct twofold { long other, field; } second_twofold;
struct hidden second_hidden;
static int elsewhere __attribute__((used)) = 1;
#else
struct twofold { int field; } first_twofold;
struct hidden first_hidden = {0, 88};
int elsewhere = 66;
static int lonely __attribute__((used)) = 14;
#endif
