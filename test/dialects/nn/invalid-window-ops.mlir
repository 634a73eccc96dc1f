// RUN: ingot-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<1x4x4x3xf32>) {
  // expected-error@+1 {{needs an image and patches with the same batch and channels}}
  %0 = nn.patches %x {stride = array<i64: 2, 2>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>, fill = 0.0}
      : (tensor<1x4x4x3xf32>) -> tensor<1x2x2x2x2x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x2x2x2x3xf32>) {
  // expected-error@+1 {{needs positive strides}}
  %0 = nn.overlap_add %x {stride = array<i64: 2, 0>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>}
      : (tensor<1x2x2x2x2x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%x: tensor<1x4x4x3xf32>, %w: tensor<5x3x3x3xf32>) {
  // expected-error@+1 {{has shapes that are not those of a convolution}}
  %0 = nn.conv %x, %w {stride = array<i64: 1, 1>, padding = array<i64: 1, 0>, dilation = array<i64: 1, 1>, groups = 1}
      : (tensor<1x4x4x3xf32>, tensor<5x3x3x3xf32>) -> tensor<1x4x4x5xf32>
  return
}

// -----

func.func @f(%x: tensor<1x1x1x1xf16>) {
  // expected-error@+1 {{cannot multiply 'f16' in bf16}}
  %0 = nn.conv_weight_grad %x, %x in bf16
      {stride = array<i64: 1, 1>, padding = array<i64: 0, 0>, dilation = array<i64: 1, 1>, groups = 1}
      : (tensor<1x1x1x1xf16>, tensor<1x1x1x1xf16>) -> tensor<1x1x1x1xf32>
  return
}
