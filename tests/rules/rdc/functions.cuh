#pragma once

__device__ int next();
__device__ int left();
__device__ int right();
