#include "device.cuh"

#include <stdexcept>
#include <string>

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(cudaGetErrorName(status)) + ": " +
                           cudaGetErrorString(status));
}

Buffer::Buffer(std::size_t count, const float* host) : bytes_(count * sizeof(float)) {
  float* memory = nullptr;
  require(cudaMalloc(&memory, bytes_));
  memory_.reset(memory);
  if (host != nullptr) require(cudaMemcpy(memory, host, bytes_, cudaMemcpyHostToDevice));
}

void Buffer::download(float* host) const {
  require(cudaMemcpy(host, get(), bytes_, cudaMemcpyDeviceToHost));
}

Texture::Texture(int side, const float* host) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const cudaExtent extent = make_cudaExtent(side, side, side);
  cudaArray_t array = nullptr;
  require(cudaMalloc3DArray(&array, &format, extent));
  array_.reset(array);

  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(const_cast<float*>(host), side * sizeof(float), side, side);
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  require(cudaMemcpy3D(&copy));

  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaTextureDesc sampling = {};
  sampling.filterMode = cudaFilterModeLinear;
  sampling.normalizedCoords = 1;
  for (auto& mode : sampling.addressMode) mode = cudaAddressModeBorder;
  require(cudaCreateTextureObject(&object_, &resource, &sampling, nullptr));
}

Texture::~Texture() { cudaDestroyTextureObject(object_); }
