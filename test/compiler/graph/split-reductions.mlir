// RUN: ingot-opt %s --ingot-split-reductions | FileCheck %s

// CHECK-LABEL: @long_row
// CHECK: nn.reduce sum {{.*}} (tensor<1x16x4096x1xf32>)
// CHECK: nn.reduce sum {{.*}} (tensor<1x16x1xf32>)
func.func @long_row(%x: tensor<256x256xf32>) -> tensor<f32> {
  %0 = nn.reduce sum %x [0, 1] : (tensor<256x256xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @many_rows
// CHECK: nn.reduce max {{.*}} (tensor<64x50257x1xf32>)
// CHECK-NOT: nn.reduce
func.func @many_rows(%x: tensor<64x50257xf32>) -> tensor<64xf32> {
  %0 = nn.reduce max %x [1] : (tensor<64x50257xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// CHECK-LABEL: @prime_column
// CHECK: nn.reduce sum {{.*}} (tensor<1x4x32x8xf32>)
// CHECK: nn.reduce sum {{.*}} (tensor<1x3x8xf32>)
// CHECK: nn.reduce sum {{.*}} (tensor<1x5x8xf32>)
func.func @prime_column(%x: tensor<131x8xf32>) -> tensor<8xf32> {
  %0 = nn.reduce sum %x [0] : (tensor<131x8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @apart_and_narrow
// CHECK: nn.reduce sum {{.*}} (tensor<6x4x1xf32>)
// CHECK: nn.reduce sum {{.*}} (tensor<1x2x3xf32>)
// CHECK: nn.cast {{.*}} -> tensor<3xf16>
func.func @apart_and_narrow(%x: tensor<2x3x4xf16>) -> tensor<3xf16> {
  %0 = nn.reduce sum %x [0, 2] : (tensor<2x3x4xf16>) -> tensor<3xf16>
  return %0 : tensor<3xf16>
}

// CHECK-LABEL: @one_element
// CHECK-NOT: nn.reduce
func.func @one_element(%x: tensor<3x1xf32>) -> tensor<3xf32> {
  %0 = nn.reduce sum %x [1] : (tensor<3x1xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
