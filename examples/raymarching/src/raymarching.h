// Ray marching and volume rendering. All tensors are on one GPU; the floating-point ones of a call
// share one type, which is half, float or double. raymarching.py documents shapes and meanings.
#pragma once

#include <torch/extension.h>

#include <cstdint>
#include <tuple>

// Positions, distances and segment lengths of samples.
using Samples = std::tuple<at::Tensor, at::Tensor, at::Tensor>;

at::Tensor intersect_box(const at::Tensor& origins, const at::Tensor& directions, double bound);

at::Tensor morton_encode(const at::Tensor& cells);
at::Tensor morton_decode(const at::Tensor& codes);
at::Tensor pack_occupancy(const at::Tensor& density, double threshold);

// Returns the samples of all rays, and where each ray's samples begin.
std::tuple<Samples, at::Tensor> march(const at::Tensor& origins, const at::Tensor& directions,
                                      const at::Tensor& bits, std::int64_t resolution, double bound,
                                      double step);

at::Tensor composite_forward(const at::Tensor& sigmas, const at::Tensor& colors,
                             const at::Tensor& distances, const at::Tensor& lengths,
                             const at::Tensor& offsets, double min_transmittance);

// Returns the gradients of sigmas and colors.
std::tuple<at::Tensor, at::Tensor> composite_backward(
    const at::Tensor& grad_pixels, const at::Tensor& sigmas, const at::Tensor& colors,
    const at::Tensor& distances, const at::Tensor& lengths, const at::Tensor& offsets,
    double min_transmittance);

// Takes the next `count` samples of each ray and advances `cursors`. Spare slots have length 0.
Samples march_step(const at::Tensor& origins, const at::Tensor& directions, const at::Tensor& bits,
                   std::int64_t resolution, double bound, double step, const at::Tensor& cursors,
                   std::int64_t count);

// Adds the samples of one march_step to `pixels`, and returns which rays have more to see.
at::Tensor composite_step(const at::Tensor& sigmas, const at::Tensor& colors,
                          const at::Tensor& distances, const at::Tensor& lengths,
                          const at::Tensor& pixels, double min_transmittance);
