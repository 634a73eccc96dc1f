// RUN: ingot-opt %s --ingot-schedule --split-input-file | FileCheck %s

// A gradient joins its sum as soon as it exists.
// CHECK: %[[FIRST:.*]] = nn.matmul
// CHECK-NEXT: nn.read @a
// CHECK-NEXT: nn.add %{{.*}}, %[[FIRST]]
// CHECK-NEXT: nn.matmul
nn.global state @a : tensor<4x4xf32>
nn.global state @b : tensor<4x8xf32>
nn.entry train {
  %b = nn.read @b : tensor<4x8xf32>
  %c = nn.constant dense<1.0> : tensor<8x4xf32>
  nn.backward_start
  %0 = nn.matmul %b, %c : (tensor<4x8xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
  %1 = nn.matmul %c, %b : (tensor<8x4xf32>, tensor<4x8xf32>) -> tensor<8x8xf32>
  %2 = nn.matmul %b, %1 : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %a = nn.read @a : tensor<4x4xf32>
  %3 = nn.add %a, %0 : tensor<4x4xf32>
  nn.write @a = %3 : tensor<4x4xf32>
  nn.write @b = %2 : tensor<4x8xf32>
}

// -----

// A matmul that releases more than it stores runs early. One that grows waits.
// CHECK: nn.backward_start
// CHECK-NEXT: nn.matmul {{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: nn.matmul {{.*}} -> tensor<8x2xf32>
// CHECK-NEXT: nn.matmul {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: nn.matmul {{.*}} -> tensor<2x8xf32>
nn.global state @a : tensor<8x8xf32>
nn.entry train {
  %tall = nn.constant dense<1.0> : tensor<8x2xf32>
  %wide = nn.constant dense<1.0> : tensor<2x8xf32>
  nn.backward_start
  %0 = nn.matmul %tall, %wide : (tensor<8x2xf32>, tensor<2x8xf32>) -> tensor<8x8xf32>
  %1 = nn.matmul %wide, %tall : (tensor<2x8xf32>, tensor<8x2xf32>) -> tensor<2x2xf32>
  %2 = nn.matmul %1, %wide : (tensor<2x2xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
  %3 = nn.matmul %0, %tall : (tensor<8x8xf32>, tensor<8x2xf32>) -> tensor<8x2xf32>
  %4 = nn.matmul %3, %2 : (tensor<8x2xf32>, tensor<2x8xf32>) -> tensor<8x8xf32>
  nn.write @a = %4 : tensor<8x8xf32>
}
