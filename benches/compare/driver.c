// Fills a kernel's arrays, times the call, and hashes the arrays. Prints the best time and the hash.
// The text ahead of this defines RUNS, ARRAYS (each `X(type, name, count, rows, fill)`) and CALL.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum fill { uniform, small, dominant };

// The bytes on either side of an array are hashed too, to catch stray stores.
enum { GUARD = 4096 };

static uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

// Arrays are staggered, so that they do not all start in one set of the cache.
static void *allocate(size_t bytes) {
  static size_t stagger;
  void *memory;
  stagger += 320;
  if (posix_memalign(&memory, 4096, stagger + bytes + 2 * GUARD)) abort();
  return (char *)memset((char *)memory + stagger, 0x3f, bytes + 2 * GUARD) + GUARD;
}

static double element(uint64_t seed, int is_float, enum fill fill, size_t count) {
  uint64_t random = mix(seed * 0x9e3779b97f4a7c15) >> 11;
  if (!is_float) return fill == small ? random % 4 : 1 + random % 100;
  return (0.5 + random * 0x1p-53) * (fill == small ? 0.25 / count : 1);
}

static uint64_t hash(uint64_t sum, const void *array, size_t bytes) {
  for (size_t at = 0; at < (bytes + 2 * GUARD) / 8; at++) {
    uint64_t word;
    memcpy(&word, (const char *)array - GUARD + 8 * at, 8);
    sum += mix(word + at * 0x9e3779b97f4a7c15);
  }
  return mix(sum);
}

#define ALLOCATE(type, name, count, rows, fill) type *name = allocate(count * sizeof(type));
#define HASH(type, name, count, rows, fill) sum = hash(sum, name, count * sizeof(type));
#define FILL(type, name, count, rows, fill)                                                   \
  for (size_t at = 0; at < count; at++) name[at] = element(++seed, (type)0.5 == 0.5, fill, count); \
  for (size_t at = 0; fill == dominant && at < rows; at++) name[at * rows + at] += 2 * rows;

int main(void) {
  ARRAYS(ALLOCATE)
  double best = INFINITY;
  uint64_t sum = 0;
  for (int run = 0; run < RUNS; run++) {
    uint64_t seed = 0;
    ARRAYS(FILL)
    double start = now();
    CALL;
    best = fmin(best, now() - start);
    ARRAYS(HASH)
  }
  printf("%.9f %016llx\n", best, (unsigned long long)sum);
}
