/// \file
/// The entry points for descriptors. On request each call goes to the real
/// library first.

#include "test/simulator/libraries/dnn/Library.h"

#include <algorithm>
#include <climits>

using namespace ingot::sim;
using namespace ingot::sim::dnn;

static Tensor describe(cudnnTensorFormat_t Format, cudnnDataType_t Type,
                       int Count, int Channels, int Height, int Width) {
  if (std::min({Count, Channels, Height, Width}) < 1)
    refuse(CUDNN_STATUS_BAD_PARAM, "a size is not positive");
  if (Format != CUDNN_TENSOR_NHWC ||
      (Type != CUDNN_DATA_FLOAT && Type != CUDNN_DATA_HALF &&
       Type != CUDNN_DATA_BFLOAT16))
    refuse(CUDNN_STATUS_NOT_SUPPORTED, "the layout or type is not simulated");
  if (1.0 * Count * Channels * Height * Width > INT_MAX)
    refuse(CUDNN_STATUS_NOT_SUPPORTED, "it has 2^31 elements or more");
  return {Type, Count, Channels, {Height, Width}};
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *Result) {
  return dnnCall(__func__, [&](Library &L) {
    auto &New = L.Tensors[pointee(Result, "the result") = L.Tensors.add({})];
    MIRROR(cudnnCreateTensorDescriptor, &New.Real);
  });
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t Handle) {
  return dnnCall(__func__, [&](Library &L) {
    MIRROR(cudnnDestroyTensorDescriptor, L.Tensors.take(Handle).Real);
  });
}

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *Result) {
  return dnnCall(__func__, [&](Library &L) {
    auto &New = L.Filters[pointee(Result, "the result") = L.Filters.add({})];
    MIRROR(cudnnCreateFilterDescriptor, &New.Real);
  });
}

cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t Handle) {
  return dnnCall(__func__, [&](Library &L) {
    MIRROR(cudnnDestroyFilterDescriptor, L.Filters.take(Handle).Real);
  });
}

cudnnStatus_t
cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t *Result) {
  return dnnCall(__func__, [&](Library &L) {
    auto &New = L.Windows[pointee(Result, "the result") = L.Windows.add({})];
    MIRROR(cudnnCreateConvolutionDescriptor, &New.Real);
  });
}

cudnnStatus_t
cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t Handle) {
  return dnnCall(__func__, [&](Library &L) {
    MIRROR(cudnnDestroyConvolutionDescriptor, L.Windows.take(Handle).Real);
  });
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t Handle,
                                         cudnnTensorFormat_t Format,
                                         cudnnDataType_t Type, int Count,
                                         int Channels, int Height, int Width) {
  return dnnCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Tensors[Handle];
    MIRROR(cudnnSetTensor4dDescriptor, Real, Format, Type, Count, Channels,
           Height, Width);
    Value = describe(Format, Type, Count, Channels, Height, Width);
  });
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t Handle,
                                         cudnnDataType_t Type,
                                         cudnnTensorFormat_t Format, int Count,
                                         int Channels, int Height, int Width) {
  return dnnCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Filters[Handle];
    MIRROR(cudnnSetFilter4dDescriptor, Real, Type, Format, Count, Channels,
           Height, Width);
    Value = describe(Format, Type, Count, Channels, Height, Width);
  });
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(
    cudnnConvolutionDescriptor_t Handle, int PadRows, int PadColumns,
    int StrideRows, int StrideColumns, int DilateRows, int DilateColumns,
    cudnnConvolutionMode_t Mode, cudnnDataType_t Sums) {
  return dnnCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Windows[Handle];
    MIRROR(cudnnSetConvolution2dDescriptor, Real, PadRows, PadColumns,
           StrideRows, StrideColumns, DilateRows, DilateColumns, Mode, Sums);
    if (std::min(PadRows, PadColumns) < 0 ||
        std::min({StrideRows, StrideColumns, DilateRows, DilateColumns}) < 1)
      refuse(CUDNN_STATUS_BAD_PARAM,
             "a padding, stride or dilation is too small");
    if (Mode != CUDNN_CROSS_CORRELATION)
      refuse(CUDNN_STATUS_NOT_SUPPORTED, "a flipped filter is not simulated");
    if (Sums != CUDNN_DATA_FLOAT)
      refuse(CUDNN_STATUS_NOT_SUPPORTED, "the sums are not in f32");
    Value.Padding = {PadRows, PadColumns};
    Value.Stride = {StrideRows, StrideColumns};
    Value.Dilation = {DilateRows, DilateColumns};
  });
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t Handle,
                                            int Groups) {
  return dnnCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Windows[Handle];
    MIRROR(cudnnSetConvolutionGroupCount, Real, Groups);
    if (Groups < 1)
      refuse(CUDNN_STATUS_BAD_PARAM, "there is no group");
    Value.Groups = Groups;
  });
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t Handle,
                                          cudnnMathType_t Math) {
  return dnnCall(__func__, [&](Library &L) {
    auto &[Value, Real] = L.Windows[Handle];
    MIRROR(cudnnSetConvolutionMathType, Real, Math);
    if (Math == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION)
      refuse(CUDNN_STATUS_NOT_SUPPORTED, "that may round f32 to 16 bits");
    Value.Math = Math;
  });
}
