// RUN: ingot-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = nn.constant dense<0.0> : tensor<3xf32>
  %one = nn.constant dense<1.0> : tensor<3xf32>
  %true = nn.constant dense<true> : tensor<3xi1>
  %0 = nn.add %zero, %x : tensor<3xf32>
  %1 = nn.mul %0, %one : tensor<3xf32>
  %2 = nn.sub %1, %zero : tensor<3xf32>
  %3 = nn.div %2, %one : tensor<3xf32>
  %4 = nn.cast %3 : (tensor<3xf32>) -> tensor<3xf32>
  %5 = nn.select %true, %4, %zero : tensor<3xf32>
  return %5 : tensor<3xf32>
}

// A rounding that the graph states stays, and so does NaN times 0.
// CHECK-LABEL: @kept
// CHECK-COUNT-2: nn.cast
// CHECK: nn.mul
func.func @kept(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = nn.constant dense<0.0> : tensor<3xf32>
  %0 = nn.cast %x : (tensor<3xf32>) -> tensor<3xbf16>
  %1 = nn.cast %0 : (tensor<3xbf16>) -> tensor<3xf32>
  %2 = nn.mul %1, %zero : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @chains
// CHECK-NEXT: %[[T:.*]] = nn.transpose %arg0 [2, 0, 1]
// CHECK-NEXT: nn.reshape %[[T]] : (tensor<4x2x3xf32>) -> tensor<24xf32>
// CHECK-NEXT: return
func.func @chains(%x: tensor<2x3x4xf32>) -> tensor<24xf32> {
  %0 = nn.transpose %x [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  %1 = nn.transpose %0 [1, 0, 2] : (tensor<2x4x3xf32>) -> tensor<4x2x3xf32>
  %2 = nn.reshape %1 : (tensor<4x2x3xf32>) -> tensor<8x3xf32>
  %3 = nn.reshape %2 : (tensor<8x3xf32>) -> tensor<24xf32>
  return %3 : tensor<24xf32>
}

// CHECK-LABEL: @piece
// CHECK-NEXT: return %arg1
func.func @piece(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.concat %x, %y axis 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %1 = nn.slice %0 axis 0 start 2 size 3 stride 1 : (tensor<5xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @reversal
// CHECK-NEXT: nn.slice
func.func @reversal(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.slice %x axis 0 start 2 size 3 stride -1 : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
