// RUN: ingot-opt %s --ingot-schedule | FileCheck %s

// CHECK: %[[FIRST:.*]] = nn.matmul
// CHECK-NEXT: nn.add %{{.*}}, %[[FIRST]]
// CHECK-NEXT: nn.matmul
nn.global carried @a : tensor<4x4xf32>
nn.global carried @b : tensor<4x4xf32>
nn.entry train {
  %b = nn.read @b : tensor<4x4xf32>
  nn.turn
  %0 = nn.matmul %b, %b : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = nn.matmul %0, %b : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %a = nn.read @a : tensor<4x4xf32>
  %2 = nn.add %a, %0 : tensor<4x4xf32>
  nn.write @a = %2 : tensor<4x4xf32>
  nn.write @b = %1 : tensor<4x4xf32>
}
