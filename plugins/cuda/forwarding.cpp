// The functions of cuBLASLt and cuDNN that the plug-in calls, each defined to call the one in the
// loaded library. A call to any other fails to link, until it is added here.
#include <cublasLt.h>
#include <cudnn.h>
#include <dlfcn.h>

#include "base/fail.hpp"
#include "cuda/libraries.hpp"

namespace wick::gpu::cuda {
namespace {

void* function_in(void* library, const char* name) {
  if (library == nullptr) fail(ErrorKind::Device, "{}", loaded_libraries().failure);
  void* function = dlsym(library, name);
  if (function == nullptr)
    fail(ErrorKind::Device, "NVIDIA's library has no function {}: install a later one", name);
  return function;
}

}  // namespace
}  // namespace wick::gpu::cuda

#define WICK_FORWARD(library, name, ...)                                                 \
  static const auto function = reinterpret_cast<decltype(&(name))>(                      \
      wick::gpu::cuda::function_in(wick::gpu::cuda::loaded_libraries().library, #name)); \
  return function(__VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  WICK_FORWARD(cublas, cublasLtCreate, lightHandle);
}

const char* cublasLtGetStatusString(cublasStatus_t status) {
  WICK_FORWARD(cublas, cublasLtGetStatusString, status);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc,
                              const void* B, cublasLtMatrixLayout_t Bdesc, const void* beta,
                              const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo,
                              void* workspace, size_t workspaceSizeInBytes, cudaStream_t stream) {
  WICK_FORWARD(cublas, cublasLtMatmul, lightHandle, computeDesc, alpha, A, Adesc, B, Bdesc, beta, C,
               Cdesc, D, Ddesc, algo, workspace, workspaceSizeInBytes, stream);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int* returnAlgoCount) {
  WICK_FORWARD(cublas, cublasLtMatmulAlgoGetHeuristic, lightHandle, operationDesc, Adesc, Bdesc,
               Cdesc, Ddesc, preference, requestedAlgoCount, heuristicResultsArray,
               returnAlgoCount);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t size,
                                               cublasComputeType_t computeType,
                                               cudaDataType_t scaleType) {
  WICK_FORWARD(cublas, cublasLtMatmulDescInit_internal, matmulDesc, size, computeType, scaleType);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void* buf,
                                              size_t sizeInBytes) {
  WICK_FORWARD(cublas, cublasLtMatmulDescSetAttribute, matmulDesc, attr, buf, sizeInBytes);
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref, size_t size) {
  WICK_FORWARD(cublas, cublasLtMatmulPreferenceInit_internal, pref, size);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void* buf, size_t sizeInBytes) {
  WICK_FORWARD(cublas, cublasLtMatmulPreferenceSetAttribute, pref, attr, buf, sizeInBytes);
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t cols,
                                                 int64_t ld) {
  WICK_FORWARD(cublas, cublasLtMatrixLayoutInit_internal, matLayout, size, type, rows, cols, ld);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr,
                                                const void* buf, size_t sizeInBytes) {
  WICK_FORWARD(cublas, cublasLtMatrixLayoutSetAttribute, matLayout, attr, buf, sizeInBytes);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { WICK_FORWARD(cudnn, cudnnCreate, handle); }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  WICK_FORWARD(cudnn, cudnnSetStream, handle, streamId);
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
  WICK_FORWARD(cudnn, cudnnGetErrorString, status);
}

void cudnnGetLastErrorString(char* message, size_t max_size) {
  WICK_FORWARD(cudnn, cudnnGetLastErrorString, message, max_size);
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t* descriptor) {
  WICK_FORWARD(cudnn, cudnnBackendCreateDescriptor, descriptorType, descriptor);
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  WICK_FORWARD(cudnn, cudnnBackendDestroyDescriptor, descriptor);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void* arrayOfElements) {
  WICK_FORWARD(cudnn, cudnnBackendSetAttribute, descriptor, attributeName, attributeType,
               elementCount, arrayOfElements);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t* elementCount,
                                       void* arrayOfElements) {
  WICK_FORWARD(cudnn, cudnnBackendGetAttribute, descriptor, attributeName, attributeType,
               requestedElementCount, elementCount, arrayOfElements);
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  WICK_FORWARD(cudnn, cudnnBackendFinalize, descriptor);
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  WICK_FORWARD(cudnn, cudnnBackendExecute, handle, executionPlan, variantPack);
}

// NOLINTEND(readability-identifier-naming)
