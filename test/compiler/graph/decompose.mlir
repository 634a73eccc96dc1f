// RUN: ingot-opt %s --ingot-decompose | FileCheck %s

// Statistics are in f32, and no power is taken before the row's greatest is off.
// CHECK-LABEL: @softmax
// CHECK: nn.cast %arg0 : (tensor<2x5xbf16>) -> tensor<2x5xf32>
// CHECK: nn.reduce max
// CHECK: %[[SHIFTED:.*]] = nn.sub
// CHECK: nn.exp %[[SHIFTED]]
// CHECK: nn.reduce sum
// CHECK: %[[ODDS:.*]] = nn.div
// CHECK: nn.cast %[[ODDS]] : (tensor<2x5xf32>) -> tensor<2x5xbf16>
func.func @softmax(%x: tensor<2x5xbf16>) -> tensor<2x5xbf16> {
  %0 = nn.softmax %x : tensor<2x5xbf16>
  return %0 : tensor<2x5xbf16>
}

// The variance is of the centred values.
// CHECK-LABEL: @normalize
// CHECK: %[[CENTRED:.*]] = nn.sub %arg0
// CHECK: nn.mul %[[CENTRED]], %[[CENTRED]]
// CHECK: nn.sqrt
func.func @normalize(%x: tensor<2x5xf32>) -> tensor<2x5xf32> {
  %0:2 = nn.normalize %x {center = true, epsilon = 1.0e-5} : (tensor<2x5xf32>) -> (tensor<2x5xf32>, tensor<2xf32>)
  return %0#0 : tensor<2x5xf32>
}
