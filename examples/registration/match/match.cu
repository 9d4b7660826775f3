#include "examples/registration/match/match.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "examples/basics/support/device_array.h"
#include "examples/registration/volume/grid.cuh"

namespace reg {
namespace {

constexpr int kSide = 6, kVoxels = kSide * kSide * kSide;
constexpr int kSpacing = 4;  // Neighbouring blocks overlap.
constexpr int kReach = 3, kSpan = 2 * kReach + 1, kShifts = kSpan * kSpan * kSpan;
constexpr int kWindow = kSide + 2 * kReach;  // The side of the region that the shifts cover.
constexpr float kNoScore = -2;               // Below any correlation.

struct Found {
  float shift[3];
  float score, contrast;
};

// The index, in a cube of side `outer`, of the i-th voxel of a cube of side `inner` in its corner.
__device__ int embed(int i, int inner, int outer) {
  return (i / (inner * inner) * outer + i / inner % inner) * outer + i % inner;
}

// Copies the cube of side `side` that begins `margin` voxels before this block's corner.
__device__ void load_cube(Grid grid, Grid blocks, const float* voxels, int side, int margin,
                          float* cube) {
  for (int i = threadIdx.x; i < side * side * side; i += blockDim.x) {
    int at[3] = {i / (side * side), i / side % side, i % side};
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] += kSpacing * blocks.coordinate(blockIdx.x, axis) - margin;
      inside = inside && at[axis] >= 0 && at[axis] < grid.side[axis];
    }
    cube[i] = inside ? voxels[grid.index(at[0], at[1], at[2])] : NAN;
  }
}

// One thread block for each block of the reference, and one thread for each shift.
__global__ void best_shifts(Grid grid, Grid blocks, const float* reference, const float* warped,
                            Found* found) {
  __shared__ float block[kVoxels], window[kWindow * kWindow * kWindow], scores[kShifts];
  load_cube(grid, blocks, reference, kSide, 0, block);
  load_cube(grid, blocks, warped, kWindow, kReach, window);
  __syncthreads();

  // Sums are taken relative to the first voxel, so that a bright flat block does not cancel.
  const float* shifted = window + embed(threadIdx.x, kSpan, kWindow);
  const float a0 = block[0], b0 = shifted[0];
  float sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
  for (int i = 0; i < kVoxels; ++i) {
    const float a = block[i] - a0, b = shifted[embed(i, kSide, kWindow)] - b0;
    sum_a += a, sum_b += b, aa += a * a, bb += b * b, ab += a * b;
  }
  aa -= sum_a * sum_a / kVoxels;
  bb -= sum_b * sum_b / kVoxels;
  ab -= sum_a * sum_b / kVoxels;
  scores[threadIdx.x] = aa > 0 && bb > 0 ? ab / (sqrtf(aa) * sqrtf(bb)) : kNoScore;
  __syncthreads();
  if (threadIdx.x != 0) return;

  int best = 0;
  for (int i = 1; i < kShifts; ++i) best = scores[i] > scores[best] ? i : best;
  Found result{{}, scores[best], aa};
  for (int axis = 0, stride = kSpan * kSpan; axis < 3; ++axis, stride /= kSpan) {
    const int whole = best / stride % kSpan - kReach;
    result.shift[axis] = whole;
    if (abs(whole) == kReach) continue;
    // The top of the parabola through the best score and its neighbours gives the fraction.
    const float before = scores[best - stride], after = scores[best + stride];
    const float bend = 2 * scores[best] - before - after;
    if (before != kNoScore && after != kNoScore && bend > 0) {
      result.shift[axis] += (after - before) / (2 * bend);
    }
  }
  found[blockIdx.x] = result;
}

}  // namespace

std::vector<Match> match_blocks(const Volume& reference, const Volume& warped) {
  const Shape& shape = reference.shape();
  if (warped.shape() != shape) throw std::invalid_argument("matched volumes must have one shape");
  const auto along = [&](int axis) { return (shape[axis] - kSide + kSpacing) / kSpacing; };
  const Grid blocks(Shape{along(0), along(1), along(2)});
  if (blocks.size() == 0) return {};

  const DeviceArray<float> fixed(reference.voxels()), moved(warped.voxels());
  DeviceArray<Found> results(blocks.size());
  best_shifts<<<blocks.size(), kShifts>>>(Grid(shape), blocks, fixed.data(), moved.data(),
                                          results.data());
  check_cuda(cudaGetLastError(), "matching blocks");
  const std::vector<Found> found = results.to_host();

  std::vector<int> order;
  for (int i = 0; i < blocks.size(); ++i) {
    if (found[i].score > 0) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int i, int j) { return found[i].contrast > found[j].contrast; });

  std::vector<Match> matches(order.size() / 2);
  for (std::size_t m = 0; m < matches.size(); ++m) {
    for (int axis = 0; axis < 3; ++axis) {
      matches[m].from[axis] = kSpacing * blocks.coordinate(order[m], axis) + (kSide - 1) / 2.0;
      matches[m].to[axis] = matches[m].from[axis] + found[order[m]].shift[axis];
    }
  }
  return matches;
}

}  // namespace reg
