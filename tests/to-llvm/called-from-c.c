// Calls the functions of called-from-c.mlir, through the header that xopt writes for it.

#include <assert.h>
#include <stdlib.h>

#include "called-from-c.h"

// The sum of a column, plus 100 for each column of the whole.
float _mlir_ciface_report(memref_1d_f32 *column, memref_unranked *whole) {
  assert(whole->rank == 2);
  float sum = 100 * ((memref_2d_f32 *)whole->descriptor)->sizes[1];
  for (int64_t i = 0; i < column->sizes[0]; i++)
    sum += column->aligned[column->offset + i * column->strides[0]];
  return sum;
}

int main(void) {
  float data[6] = {1, 2, 3, 4, 5, 6};
  memref_2d_f32 matrix = {NULL, data, 0, {2, 3}, {3, 1}};
  assert(_mlir_ciface_corner(&matrix) == 6);
  assert(_mlir_ciface_column(&matrix, 1) == 307);
  assert(length(NULL, data, 0, 6, 1) == 6);

  memref_1d_f32 backwards = {NULL, data, 5, {3}, {-2}}, twice;
  _mlir_ciface_doubled(&twice, &backwards);
  assert(twice.offset == 0 && twice.sizes[0] == 3 && twice.strides[0] == 1);
  assert((uintptr_t)twice.aligned % 128 == 0);
  assert(twice.aligned[0] == 12 && twice.aligned[1] == 8 && twice.aligned[2] == 4);
  free(twice.allocated);

  memref_unranked any = {2, &matrix};
  ends_results ends;
  _mlir_ciface_ends(&ends, &any);
  assert(ends.result0 == 2 && ends.result1 == 3);

  int64_t sizes[2] = {3, 2};
  memref_1d_index shape = {NULL, sizes, 0, {2}, {1}};
  _mlir_ciface_reshaped(&any, &matrix, &shape);
  memref_2d_f32 *tall = any.descriptor;
  assert(any.rank == 2 && tall->aligned == data && tall->offset == 0);
  assert(tall->sizes[0] == 3 && tall->sizes[1] == 2 && tall->strides[0] == 2 && tall->strides[1] == 1);
  free(tall);
  return 0;
}
