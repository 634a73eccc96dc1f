// RUN: ingot-opt %s --ingot-simplify | FileCheck %s

// CHECK-LABEL: @cube
// CHECK-NEXT: %[[SQUARE:.*]] = nn.mul %arg0, %arg0
// CHECK-NEXT: nn.mul %[[SQUARE]], %arg0
// CHECK-NEXT: return
func.func @cube(%x: tensor<3xf32>) -> tensor<3xf32> {
  %three = nn.constant dense<3.0> : tensor<3xf32>
  %0 = nn.pow %x, %three : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @fraction
// CHECK: nn.pow
func.func @fraction(%x: tensor<3xf32>) -> tensor<3xf32> {
  %power = nn.constant dense<1.5> : tensor<3xf32>
  %0 = nn.pow %x, %power : tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @transposed_matmul
// CHECK-DAG: %[[A:.*]] = nn.transpose %arg0
// CHECK-DAG: %[[B:.*]] = nn.transpose %arg1
// CHECK: %[[MATMUL:.*]] = nn.matmul %[[B]], %[[A]]
// CHECK-NEXT: return %[[MATMUL]]
func.func @transposed_matmul(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %0 = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = nn.transpose %0 [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// CHECK-LABEL: @idle_transpose
// CHECK-NEXT: nn.reshape
func.func @idle_transpose(%x: tensor<1x3xf32>) -> tensor<3x1xf32> {
  %0 = nn.transpose %x [1, 0] : (tensor<1x3xf32>) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// CHECK-LABEL: @padded
// CHECK-NEXT: %[[GAP:.*]] = nn.constant dense<0.{{.*}}> : tensor<1xf32>
// CHECK-NEXT: nn.concat %arg1, %[[GAP]], %arg0
// CHECK-NEXT: return
func.func @padded(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<5xf32> {
  %zeros = nn.constant dense<0.0> : tensor<3xf32>
  %0 = nn.concat %zeros, %a axis 0 : (tensor<3xf32>, tensor<2xf32>) -> tensor<5xf32>
  %1 = nn.concat %b, %zeros axis 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %2 = nn.add %0, %1 : tensor<5xf32>
  return %2 : tensor<5xf32>
}

// CHECK-LABEL: @overlapping
// CHECK: nn.add
func.func @overlapping(%a: tensor<2xf32>) -> tensor<3xf32> {
  %zero = nn.constant dense<0.0> : tensor<1xf32>
  %0 = nn.concat %zero, %a axis 0 : (tensor<1xf32>, tensor<2xf32>) -> tensor<3xf32>
  %1 = nn.concat %a, %zero axis 0 : (tensor<2xf32>, tensor<1xf32>) -> tensor<3xf32>
  %2 = nn.add %0, %1 : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @equal
// CHECK-NEXT: %[[E:.*]] = nn.exp
// CHECK-NEXT: nn.add %[[E]], %[[E]]
func.func @equal(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.exp %x : tensor<3xf32>
  %1 = nn.exp %x : tensor<3xf32>
  %2 = nn.add %0, %1 : tensor<3xf32>
  return %2 : tensor<3xf32>
}

// Views of a 16-bit value stay in 16 bits, but a rounding is never dropped.
// CHECK-LABEL: @casts
// CHECK-NEXT: %[[NARROW:.*]] = nn.cast %arg0 {{.*}} -> tensor<4x6xbf16>
// CHECK-NEXT: %[[WIDE:.*]] = nn.cast %[[NARROW]] {{.*}} -> tensor<4x6xf32>
// CHECK-NEXT: %[[PART:.*]] = nn.slice %[[NARROW]]
// CHECK-NEXT: %[[TURNED:.*]] = nn.transpose %[[NARROW]]
// CHECK-NEXT: return %[[WIDE]], %[[PART]], %[[TURNED]]
func.func @casts(%x: tensor<4x6xf32>) -> (tensor<4x6xf32>, tensor<4x2xbf16>, tensor<6x4xbf16>) {
  %0 = nn.cast %x : (tensor<4x6xf32>) -> tensor<4x6xbf16>
  %1 = nn.cast %0 : (tensor<4x6xbf16>) -> tensor<4x6xf32>
  %2 = nn.slice %1 axis 1 start 0 size 2 stride 1 : (tensor<4x6xf32>) -> tensor<4x2xf32>
  %3 = nn.cast %2 : (tensor<4x2xf32>) -> tensor<4x2xbf16>
  %4 = nn.transpose %x [1, 0] : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %5 = nn.cast %4 : (tensor<6x4xf32>) -> tensor<6x4xbf16>
  return %1, %3, %5 : tensor<4x6xf32>, tensor<4x2xbf16>, tensor<6x4xbf16>
}
