/* frame_values.c links one copy of this, and opens another. */
long in_library(long (*next)(long), long seed) {
  static __thread volatile long own = 1000;
  own += seed;
  return next(seed + 1) + own;
}
