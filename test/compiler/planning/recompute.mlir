// RUN: ingot-opt %s --ingot-recompute --remarks-filter='.*' --verify-diagnostics=only-expected | FileCheck %s

// The activation is a matmul's operand, and so in memory; its input is needed too.
// CHECK: %[[SUM:.*]] = nn.matmul
// CHECK: nn.backward_start
// CHECK-NEXT: nn.fence
// CHECK-NEXT: %[[AGAIN:.*]] = nn.tanh %[[SUM]]
// CHECK-NEXT: nn.matmul %[[AGAIN]]
exec.settings recompute cheap
nn.global parameter @w : tensor<4x4xf32>
nn.entry train {
  %w = nn.read @w : tensor<4x4xf32>
  %sum = nn.matmul %w, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %active = nn.tanh %sum : tensor<4x4xf32>
  %out = nn.matmul %active, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-remark @+1 {{computes activations and norms again, instead of keeping 33%}}
  nn.backward_start
  %0 = nn.matmul %active, %out : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = nn.mul %0, %sum : tensor<4x4xf32>
  nn.write @w = %1 : tensor<4x4xf32>
}
