#include "life.h"

#include <utility>

#include "../support/device_array.h"

namespace {

__global__ void next_generation(const std::uint8_t* board, int rows, int columns,
                                std::uint8_t* next) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= rows * columns) return;
  int alive = 0;  // Among the cell and its eight neighbours.
  for (int down = rows - 1; down <= rows + 1; ++down) {
    for (int right = columns - 1; right <= columns + 1; ++right) {
      alive += board[(cell / columns + down) % rows * columns + (cell % columns + right) % columns];
    }
  }
  next[cell] = alive == 3 || (alive == 4 && board[cell]);
}

}  // namespace

std::vector<std::uint8_t> play_life(const std::vector<std::uint8_t>& board, int rows, int columns,
                                    unsigned generations) {
  DeviceArray<std::uint8_t> now(board), next(board.size());
  for (unsigned i = 0; i < generations; ++i) {
    next_generation<<<blocks_for(board.size()), kBlockSize>>>(now.data(), rows, columns,
                                                              next.data());
    check_cuda(cudaGetLastError(), "launching next_generation");
    std::swap(now, next);
  }
  return now.to_host();
}
