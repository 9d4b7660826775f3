#include <ATen/OpMathType.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

#include <cmath>

#include "raymarching.h"

namespace {

// Half is only a storage format here: its arithmetic is done in float.
template <typename T>
using Real = at::opmath_type<T>;

constexpr int kThreads = 128;
constexpr int kMaxResolution = 1024;  // Three 10-bit coordinates fit one Morton code.
constexpr int kMaxSegments = 1 << 20;
constexpr int kChannels = 5;  // Of a pixel: red, green, blue, depth, opacity.
constexpr int kOpacity = 4;

__device__ std::int64_t thread_index() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Puts two zero bits after each of the low ten bits.
__device__ unsigned spread_bits(unsigned v) {
  v &= 0x3ff;
  v = (v | v << 16) & 0x030000ff;
  v = (v | v << 8) & 0x0300f00f;
  v = (v | v << 4) & 0x030c30c3;
  return (v | v << 2) & 0x09249249;
}

__device__ unsigned gather_bits(unsigned v) {
  v &= 0x09249249;
  v = (v | v >> 2) & 0x030c30c3;
  v = (v | v >> 4) & 0x0300f00f;
  v = (v | v >> 8) & 0x030000ff;
  return (v | v >> 16) & 0x3ff;
}

__device__ unsigned morton(const int* cell) {
  return spread_bits(cell[0]) | spread_bits(cell[1]) << 1 | spread_bits(cell[2]) << 2;
}

// A ray, and the interval [enter, leave] in which it is inside the cube [-bound, bound]^3.
template <typename T>
struct Ray {
  Real<T> origin[3], direction[3];
  Real<T> enter = 0, leave = INFINITY;

  __device__ Ray(const T* origins, const T* directions, std::int64_t index, Real<T> bound) {
    bool hit = true;
    for (int axis = 0; axis < 3; ++axis) {
      const Real<T> o = origin[axis] = origins[3 * index + axis];
      const Real<T> d = direction[axis] = directions[3 * index + axis];
      hit = hit && isfinite(o) && isfinite(d);
      if (d == 0) {
        hit = hit && fabs(o) <= bound;
        continue;
      }
      const Real<T> low = (-bound - o) / d, high = (bound - o) / d;
      enter = fmax(enter, fmin(low, high));
      leave = fmin(leave, fmax(low, high));
    }
    if (!hit || !(enter < leave) || !isfinite(leave)) enter = leave = 0;
  }
};

// Rays, and the occupancy grid through which they march.
template <typename T>
struct Scene {
  const T *origins, *directions;
  const std::uint8_t* bits;
  int resolution;
  Real<T> bound, step;
};

template <typename T>
struct SampleSlots {
  T *positions, *distances, *lengths;
};

// Cuts a ray into segments of length `step` and visits those whose middle is in an occupied cell.
template <typename T>
struct Marcher {
  using R = Real<T>;

  const Scene<T>& scene;
  const Ray<T> ray;
  int segment;  // The next one to look at.
  R position[3], distance, length;

  __device__ Marcher(const Scene<T>& scene, std::int64_t index, int segment)
      : scene(scene), ray(scene.origins, scene.directions, index, scene.bound), segment(segment) {}

  // Moves to the next sample, or returns false at the end of the ray.
  __device__ bool advance() {
    const R cell_size = 2 * scene.bound / scene.resolution;
    while (segment < kMaxSegments) {
      const R start = ray.enter + segment * scene.step;
      if (start >= ray.leave) break;
      length = fmin(scene.step, ray.leave - start);
      distance = start + length / 2;
      ++segment;

      int cell[3];
      R in_cell = ray.leave - distance;  // How much further the ray stays in this cell.
      for (int axis = 0; axis < 3; ++axis) {
        const R d = ray.direction[axis];
        position[axis] = ray.origin[axis] + distance * d;
        const R scaled = (position[axis] + scene.bound) / cell_size;
        cell[axis] = min(max(static_cast<int>(scaled), 0), scene.resolution - 1);
        if (d != 0) in_cell = fmin(in_cell, (cell[axis] + (d > 0) - scaled) * cell_size / d);
      }
      const unsigned code = morton(cell);
      if (scene.bits[code / 8] >> code % 8 & 1) return true;
      // Skip the segments that end inside this empty cell.
      const R whole = in_cell / scene.step - R(0.5);
      segment += static_cast<int>(fmin(fmax(whole, R(0)), R(kMaxSegments)));
    }
    return false;
  }

  __device__ void store(const SampleSlots<T>& out, std::int64_t slot) const {
    for (int axis = 0; axis < 3; ++axis) out.positions[3 * slot + axis] = position[axis];
    out.distances[slot] = distance;
    out.lengths[slot] = length;
  }
};

// What the field returned at the samples.
template <typename T>
struct Medium {
  const T *sigmas, *colors, *distances, *lengths;
  std::int64_t size;
  Real<T> min_transmittance;

  // The share of light that sample i stops.
  __device__ Real<T> alpha(std::int64_t i) const {
    return -expm1(-Real<T>(sigmas[i]) * Real<T>(lengths[i]));
  }

  // What sample i would put into a channel if it were opaque and in front.
  __device__ Real<T> value(std::int64_t i, int channel) const {
    if (channel == kOpacity) return 1;
    return channel < 3 ? colors[3 * i + channel] : distances[i];
  }

  // Keeps an offset that the caller supplied inside the arrays.
  __device__ std::int64_t clamp(std::int64_t i) const { return i < 0 ? 0 : i < size ? i : size; }

  // Blends the samples [i, end) behind what `pixel` holds; returns the transmittance left.
  __device__ Real<T> blend(std::int64_t i, std::int64_t end, Real<T>* pixel) const {
    Real<T> transmittance = 1 - pixel[kOpacity];
    for (; i < end && transmittance >= min_transmittance; ++i) {
      if (Real<T>(lengths[i]) == 0) continue;  // A spare slot: the field may return anything.
      const Real<T> weight = transmittance * alpha(i);
      for (int c = 0; c < kChannels; ++c) pixel[c] += weight * value(i, c);
      transmittance -= weight;
    }
    return transmittance;
  }
};

template <typename T>
__global__ void intersect_box_kernel(std::int64_t rays, const T* origins, const T* directions,
                                     Real<T> bound, T* intervals) {
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  const Ray<T> ray(origins, directions, i, bound);
  intervals[2 * i] = ray.enter;
  intervals[2 * i + 1] = ray.leave;
}

__global__ void morton_encode_kernel(std::int64_t count, const int* cells, int* codes) {
  const std::int64_t i = thread_index();
  if (i < count) codes[i] = morton(cells + 3 * i);
}

__global__ void morton_decode_kernel(std::int64_t count, const int* codes, int* cells) {
  const std::int64_t i = thread_index();
  if (i >= count) return;
  for (int axis = 0; axis < 3; ++axis) cells[3 * i + axis] = gather_bits(codes[i] >> axis);
}

template <typename T>
__global__ void pack_occupancy_kernel(std::int64_t bytes, const T* density, Real<T> threshold,
                                      std::uint8_t* bits) {
  const std::int64_t i = thread_index();
  if (i >= bytes) return;
  unsigned byte = 0;
  for (int bit = 0; bit < 8; ++bit) byte |= (Real<T>(density[8 * i + bit]) > threshold) << bit;
  bits[i] = byte;
}

// Both passes of the march are this one kernel, so that they round alike and find the same
// samples. The first has no slots and leaves each ray's count in offsets[i + 1].
template <typename T>
__global__ void march_kernel(std::int64_t rays, Scene<T> scene, std::int64_t* offsets,
                             SampleSlots<T> out) {
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  const bool counting = out.positions == nullptr;
  Marcher<T> marcher(scene, i, 0);
  std::int64_t slot = counting ? 0 : offsets[i];
  for (; marcher.advance(); ++slot) {
    if (!counting) marcher.store(out, slot);
  }
  if (counting) offsets[i + 1] = slot;
}

template <typename T>
__global__ void march_step_kernel(std::int64_t rays, Scene<T> scene, int* cursors,
                                  std::int64_t count, SampleSlots<T> out) {
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  Marcher<T> marcher(scene, i, cursors[i]);
  for (std::int64_t k = 0; k < count && marcher.advance(); ++k) marcher.store(out, i * count + k);
  cursors[i] = marcher.segment;
}

template <typename T>
__global__ void composite_forward_kernel(std::int64_t rays, Medium<T> medium,
                                         const std::int64_t* offsets, T* pixels) {
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  Real<T> pixel[kChannels] = {};
  medium.blend(medium.clamp(offsets[i]), medium.clamp(offsets[i + 1]), pixel);
  for (int c = 0; c < kChannels; ++c) pixels[kChannels * i + c] = pixel[c];
}

// A pixel is the sum of w_k v_k, with w_k = T_k - T_(k+1) and T_(k+1) = T_k exp(-sigma_k length_k).
// Its derivative by sigma_k is length_k (T_(k+1) v_k - the sum of w_j v_j over all j > k).
template <typename T>
__global__ void composite_backward_kernel(std::int64_t rays, Medium<T> medium,
                                          const std::int64_t* offsets, const T* grad_pixels,
                                          T* grad_sigmas, T* grad_colors) {
  using R = Real<T>;
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  const std::int64_t begin = medium.clamp(offsets[i]), end = medium.clamp(offsets[i + 1]);

  // The forward result is computed again, since the stored one may have been rounded to half.
  R behind[kChannels] = {};
  medium.blend(begin, end, behind);

  R transmittance = 1;
  for (std::int64_t k = begin; k < end && transmittance >= medium.min_transmittance; ++k) {
    const R weight = transmittance * medium.alpha(k);
    transmittance -= weight;
    R slope = 0;
    for (int c = 0; c < kChannels; ++c) {
      const R grad = grad_pixels[kChannels * i + c], value = medium.value(k, c);
      behind[c] -= weight * value;
      slope += grad * (transmittance * value - behind[c]);
      if (c < 3) grad_colors[3 * k + c] = grad * weight;
    }
    grad_sigmas[k] = R(medium.lengths[k]) * slope;
  }
}

template <typename T>
__global__ void composite_step_kernel(std::int64_t rays, Medium<T> medium, Real<T>* pixels,
                                      bool* alive) {
  const std::int64_t i = thread_index();
  if (i >= rays) return;
  const std::int64_t count = medium.size / rays, end = (i + 1) * count;
  const Real<T> transmittance = medium.blend(i * count, end, pixels + kChannels * i);
  alive[i] = transmittance >= medium.min_transmittance && Real<T>(medium.lengths[end - 1]) > 0;
}

// Runs a kernel with one thread for each of `count` items, on torch's current stream.
template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(std::int64_t, Parameters...), std::int64_t count,
            Arguments... arguments) {
  if (count == 0) return;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  kernel<<<blocks, kThreads, 0, c10::cuda::getCurrentCUDAStream()>>>(count, arguments...);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

// Checks one argument. `first` is the call's first tensor, whose device all must share.
void expect(const char* name, const at::Tensor& tensor, at::IntArrayRef shape, at::ScalarType type,
            const at::Tensor& first) {
  TORCH_CHECK(tensor.sizes() == shape, name, " must have shape ", shape, ", not ", tensor.sizes());
  TORCH_CHECK(tensor.scalar_type() == type, name, " must be ", type, ", not ",
              tensor.scalar_type());
  TORCH_CHECK(tensor.is_contiguous(), name, " must be contiguous");
  TORCH_CHECK(tensor.is_cuda(), name, " must be on a GPU, not on ", tensor.device());
  TORCH_CHECK(tensor.device() == first.device(), name, " must be on ", first.device(), ", not on ",
              tensor.device());
}

std::int64_t check_rays(const at::Tensor& origins, const at::Tensor& directions, double bound) {
  TORCH_CHECK(bound > 0 && std::isfinite(bound), "bound must be positive, not ", bound);
  const std::int64_t rays = origins.size(0);
  expect("origins", origins, {rays, 3}, origins.scalar_type(), origins);
  expect("directions", directions, {rays, 3}, origins.scalar_type(), origins);
  return rays;
}

std::int64_t check_scene(const at::Tensor& origins, const at::Tensor& directions,
                         const at::Tensor& bits, std::int64_t resolution, double bound,
                         double step) {
  TORCH_CHECK(resolution >= 2 && resolution <= kMaxResolution && !(resolution & (resolution - 1)),
              "resolution must be a power of two from 2 to ", kMaxResolution, ", not ", resolution);
  const double min_step = 4 * bound / kMaxSegments;  // The cube's diagonal is below 4 * bound.
  TORCH_CHECK(step >= min_step && std::isfinite(step), "step must be at least ", min_step, ", not ",
              step);
  const std::int64_t rays = check_rays(origins, directions, bound);
  expect("bits", bits, {resolution * resolution * resolution / 8}, at::kByte, origins);
  return rays;
}

void check_medium(const at::Tensor& sigmas, const at::Tensor& colors, const at::Tensor& distances,
                  const at::Tensor& lengths) {
  const std::int64_t size = sigmas.numel();
  expect("sigmas", sigmas, {size}, sigmas.scalar_type(), sigmas);
  expect("colors", colors, {size, 3}, sigmas.scalar_type(), sigmas);
  expect("distances", distances, {size}, sigmas.scalar_type(), sigmas);
  expect("lengths", lengths, {size}, sigmas.scalar_type(), sigmas);
}

std::int64_t check_offsets(const at::Tensor& offsets, const at::Tensor& sigmas) {
  TORCH_CHECK(offsets.numel() > 0, "offsets must hold one more entry than there are rays");
  expect("offsets", offsets, {offsets.numel()}, at::kLong, sigmas);
  return offsets.numel() - 1;
}

template <typename T>
Scene<T> scene_of(const at::Tensor& origins, const at::Tensor& directions, const at::Tensor& bits,
                  std::int64_t resolution, double bound, double step) {
  return {origins.data_ptr<T>(),        directions.data_ptr<T>(),    bits.data_ptr<std::uint8_t>(),
          static_cast<int>(resolution), static_cast<Real<T>>(bound), static_cast<Real<T>>(step)};
}

template <typename T>
Medium<T> medium_of(const at::Tensor& sigmas, const at::Tensor& colors, const at::Tensor& distances,
                    const at::Tensor& lengths, double min_transmittance) {
  return {sigmas.data_ptr<T>(),  colors.data_ptr<T>(), distances.data_ptr<T>(),
          lengths.data_ptr<T>(), sigmas.numel(),       static_cast<Real<T>>(min_transmittance)};
}

Samples zero_samples(std::int64_t count, const at::Tensor& like) {
  return {like.new_zeros({count, 3}), like.new_zeros({count}), like.new_zeros({count})};
}

template <typename T>
SampleSlots<T> slots_of(const Samples& samples) {
  return {std::get<0>(samples).data_ptr<T>(), std::get<1>(samples).data_ptr<T>(),
          std::get<2>(samples).data_ptr<T>()};
}

}  // namespace

at::Tensor intersect_box(const at::Tensor& origins, const at::Tensor& directions, double bound) {
  const std::int64_t rays = check_rays(origins, directions, bound);
  const c10::cuda::CUDAGuard guard(origins.device());
  at::Tensor intervals = origins.new_empty({rays, 2});
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(origins.scalar_type(), "intersect_box", [&] {
    launch(intersect_box_kernel<scalar_t>, rays, origins.data_ptr<scalar_t>(),
           directions.data_ptr<scalar_t>(), bound, intervals.data_ptr<scalar_t>());
  });
  return intervals;
}

at::Tensor morton_encode(const at::Tensor& cells) {
  const std::int64_t count = cells.size(0);
  expect("cells", cells, {count, 3}, at::kInt, cells);
  const c10::cuda::CUDAGuard guard(cells.device());
  at::Tensor codes = cells.new_empty({count});
  launch(morton_encode_kernel, count, cells.data_ptr<int>(), codes.data_ptr<int>());
  return codes;
}

at::Tensor morton_decode(const at::Tensor& codes) {
  const std::int64_t count = codes.numel();
  expect("codes", codes, {count}, at::kInt, codes);
  const c10::cuda::CUDAGuard guard(codes.device());
  at::Tensor cells = codes.new_empty({count, 3});
  launch(morton_decode_kernel, count, codes.data_ptr<int>(), cells.data_ptr<int>());
  return cells;
}

at::Tensor pack_occupancy(const at::Tensor& density, double threshold) {
  const std::int64_t bytes = (density.numel() + 7) / 8;
  expect("density", density, {8 * bytes}, density.scalar_type(), density);
  const c10::cuda::CUDAGuard guard(density.device());
  at::Tensor bits = density.new_empty({bytes}, at::kByte);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(density.scalar_type(), "pack_occupancy", [&] {
    launch(pack_occupancy_kernel<scalar_t>, bytes, density.data_ptr<scalar_t>(), threshold,
           bits.data_ptr<std::uint8_t>());
  });
  return bits;
}

std::tuple<Samples, at::Tensor> march(const at::Tensor& origins, const at::Tensor& directions,
                                      const at::Tensor& bits, std::int64_t resolution, double bound,
                                      double step) {
  const std::int64_t rays = check_scene(origins, directions, bits, resolution, bound, step);
  const c10::cuda::CUDAGuard guard(origins.device());
  at::Tensor offsets = origins.new_zeros({rays + 1}, at::kLong);
  Samples samples;
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(origins.scalar_type(), "march", [&] {
    const auto scene = scene_of<scalar_t>(origins, directions, bits, resolution, bound, step);
    launch(march_kernel<scalar_t>, rays, scene, offsets.data_ptr<std::int64_t>(),
           SampleSlots<scalar_t>{});
    offsets = offsets.cumsum(0);
    const std::int64_t total = offsets[rays].item<std::int64_t>();
    samples = zero_samples(total, origins);
    if (total == 0) return;
    launch(march_kernel<scalar_t>, rays, scene, offsets.data_ptr<std::int64_t>(),
           slots_of<scalar_t>(samples));
  });
  return {samples, offsets};
}

at::Tensor composite_forward(const at::Tensor& sigmas, const at::Tensor& colors,
                             const at::Tensor& distances, const at::Tensor& lengths,
                             const at::Tensor& offsets, double min_transmittance) {
  check_medium(sigmas, colors, distances, lengths);
  const std::int64_t rays = check_offsets(offsets, sigmas);
  const c10::cuda::CUDAGuard guard(sigmas.device());
  at::Tensor pixels = sigmas.new_empty({rays, kChannels});
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(sigmas.scalar_type(), "composite_forward", [&] {
    launch(composite_forward_kernel<scalar_t>, rays,
           medium_of<scalar_t>(sigmas, colors, distances, lengths, min_transmittance),
           offsets.data_ptr<std::int64_t>(), pixels.data_ptr<scalar_t>());
  });
  return pixels;
}

std::tuple<at::Tensor, at::Tensor> composite_backward(
    const at::Tensor& grad_pixels, const at::Tensor& sigmas, const at::Tensor& colors,
    const at::Tensor& distances, const at::Tensor& lengths, const at::Tensor& offsets,
    double min_transmittance) {
  check_medium(sigmas, colors, distances, lengths);
  const std::int64_t rays = check_offsets(offsets, sigmas);
  expect("grad_pixels", grad_pixels, {rays, kChannels}, sigmas.scalar_type(), sigmas);
  const c10::cuda::CUDAGuard guard(sigmas.device());
  // Samples behind the point at which a ray stops keep a gradient of zero.
  at::Tensor grad_sigmas = torch::zeros_like(sigmas), grad_colors = torch::zeros_like(colors);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(sigmas.scalar_type(), "composite_backward", [&] {
    launch(composite_backward_kernel<scalar_t>, rays,
           medium_of<scalar_t>(sigmas, colors, distances, lengths, min_transmittance),
           offsets.data_ptr<std::int64_t>(), grad_pixels.data_ptr<scalar_t>(),
           grad_sigmas.data_ptr<scalar_t>(), grad_colors.data_ptr<scalar_t>());
  });
  return {grad_sigmas, grad_colors};
}

Samples march_step(const at::Tensor& origins, const at::Tensor& directions, const at::Tensor& bits,
                   std::int64_t resolution, double bound, double step, const at::Tensor& cursors,
                   std::int64_t count) {
  TORCH_CHECK(count > 0 && count <= kMaxSegments, "count must be from 1 to ", kMaxSegments,
              ", not ", count);
  const std::int64_t rays = check_scene(origins, directions, bits, resolution, bound, step);
  expect("cursors", cursors, {rays}, at::kInt, origins);
  const c10::cuda::CUDAGuard guard(origins.device());
  const Samples samples = zero_samples(rays * count, origins);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(origins.scalar_type(), "march_step", [&] {
    launch(march_step_kernel<scalar_t>, rays,
           scene_of<scalar_t>(origins, directions, bits, resolution, bound, step),
           cursors.data_ptr<int>(), count, slots_of<scalar_t>(samples));
  });
  return samples;
}

at::Tensor composite_step(const at::Tensor& sigmas, const at::Tensor& colors,
                          const at::Tensor& distances, const at::Tensor& lengths,
                          const at::Tensor& pixels, double min_transmittance) {
  check_medium(sigmas, colors, distances, lengths);
  const std::int64_t rays = pixels.size(0);
  expect("pixels", pixels, {rays, kChannels}, at::toOpMathType(sigmas.scalar_type()), sigmas);
  TORCH_CHECK(rays == 0 || (sigmas.numel() >= rays && sigmas.numel() % rays == 0), sigmas.numel(),
              " samples cannot be shared equally among ", rays, " rays");
  const c10::cuda::CUDAGuard guard(sigmas.device());
  at::Tensor alive = sigmas.new_empty({rays}, at::kBool);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(sigmas.scalar_type(), "composite_step", [&] {
    launch(composite_step_kernel<scalar_t>, rays,
           medium_of<scalar_t>(sigmas, colors, distances, lengths, min_transmittance),
           pixels.data_ptr<Real<scalar_t>>(), alive.data_ptr<bool>());
  });
  return alive;
}
