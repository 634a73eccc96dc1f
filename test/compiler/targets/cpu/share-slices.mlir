// RUN: ingot-opt %s --ingot-share-slices=least=2 | FileCheck %s

// The second axis has two single places taken, and the last only one.
// CHECK-LABEL: @steps
// CHECK: %[[TABLE:.*]] = nn.transpose %arg0 [1, 0, 2]
// CHECK-NEXT: %[[AT:.*]] = nn.data dense<4> : tensor<i64>
// CHECK-NEXT: nn.gather %[[TABLE]], %[[AT]]
// CHECK-NEXT: nn.reshape {{.*}} -> tensor<2x1x3xf32>
// CHECK: nn.data dense<1>
// CHECK: nn.slice %arg0 axis 1 start 2 size 2
// CHECK-NEXT: nn.slice %arg0 axis 2
func.func @steps(%x: tensor<2x5x3xf32>) -> (tensor<2x1x3xf32>, tensor<2x1x3xf32>, tensor<2x2x3xf32>, tensor<2x5x1xf32>) {
  %0 = nn.slice %x axis 1 start 4 size 1 stride 1 : (tensor<2x5x3xf32>) -> tensor<2x1x3xf32>
  %1 = nn.slice %x axis 1 start 1 size 1 stride 1 : (tensor<2x5x3xf32>) -> tensor<2x1x3xf32>
  %2 = nn.slice %x axis 1 start 2 size 2 stride 1 : (tensor<2x5x3xf32>) -> tensor<2x2x3xf32>
  %3 = nn.slice %x axis 2 start 0 size 1 stride 1 : (tensor<2x5x3xf32>) -> tensor<2x5x1xf32>
  return %0, %1, %2, %3 : tensor<2x1x3xf32>, tensor<2x1x3xf32>, tensor<2x2x3xf32>, tensor<2x5x1xf32>
}
