// What the rules know of headers that they do not read: the 64-bit C libraries, CUDA and torch.

#ifdef _WIN32
typedef long long int64_t, int_least64_t, int_fast64_t, intmax_t, intptr_t, ptrdiff_t, time_t, Py_ssize_t, npy_intp, ssize_t;
typedef unsigned long long uint64_t, uint_least64_t, uint_fast64_t, uintmax_t, uintptr_t, size_t;
typedef int int_fast16_t, int_fast32_t;
typedef unsigned uint_fast16_t, uint_fast32_t;
#else
typedef long int64_t, int_least64_t, int_fast64_t, intmax_t, intptr_t, ptrdiff_t, time_t, Py_ssize_t, npy_intp, ssize_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast64_t, uintmax_t, uintptr_t, size_t;
typedef long int_fast16_t, int_fast32_t;
typedef unsigned long uint_fast16_t, uint_fast32_t;
#endif
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef short int16_t, int_least16_t;
typedef unsigned short uint16_t, uint_least16_t, ushort;
typedef int int32_t, int_least32_t;
typedef unsigned uint32_t, uint_least32_t, uint;
typedef unsigned long ulong;
typedef decltype(nullptr) nullptr_t;
typedef struct _IO_FILE FILE;

struct dim3;
struct char2; struct char3; struct char4; struct uchar2; struct uchar3; struct uchar4;
struct short2; struct short3; struct short4; struct ushort2; struct ushort3; struct ushort4;
struct int2; struct int3; struct int4; struct uint2; struct uint3; struct uint4;
struct long2; struct long3; struct long4; struct ulong2; struct ulong3; struct ulong4;
struct longlong2; struct longlong3; struct longlong4; struct ulonglong2; struct ulonglong3; struct ulonglong4;
struct float2; struct float3; struct float4; struct double2; struct double3; struct double4;
struct cudaExtent; struct cudaPitchedPtr; struct cudaPos;
typedef struct __half half;
typedef struct __half2 half2;
typedef struct __nv_bfloat16 nv_bfloat16;
struct __half; struct __half2; struct __nv_bfloat16;
typedef float2 cuComplex, cuFloatComplex, cufftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex;
typedef float cufftReal;
typedef int cufftHandle;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t, CUdeviceptr;
typedef enum cudaError cudaError_t;
typedef struct CUstream_st *cudaStream_t, *CUstream;
typedef struct CUevent_st *cudaEvent_t, *CUevent;
typedef struct CUgraph_st *cudaGraph_t, *CUgraph;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUfunc_st* CUfunction;
typedef struct cudaArray* cudaArray_t;
typedef struct cublasContext* cublasHandle_t;
typedef struct cublasLtContext* cublasLtHandle_t;
typedef struct cusolverDnContext* cusolverDnHandle_t;
typedef struct cusparseContext* cusparseHandle_t;
typedef struct curandGenerator_st* curandGenerator_t;
typedef struct cudnnContext* cudnnHandle_t;
typedef struct ncclComm* ncclComm_t;

namespace at { class Tensor; }
namespace torch { using namespace at; }
namespace pybind11 { using ssize_t = Py_ssize_t; }
