// RUN: ingot-opt %s --ingot-fuse --ingot-order-writes --ingot-outline --ingot-plan-memory --ingot-verify-plan \
// RUN:   --ingot-cuda-gemms | FileCheck %s --implicit-check-not='routine library'

// The workspace is a temporary like any other.
// CHECK: exec.gemm f32 [1, 2, 4, 4] then relu
// CHECK-SAME: bias = #exec.slice<persistent 64 + 16 holds 0>
// CHECK-SAME: lhs = #exec.slice<persistent 32 + 32 holds 0>
// CHECK-SAME: result = [[RESULT:#exec.slice<[^>]*>]]
// CHECK-SAME: workspace = #exec.slice<temporary 0 + 1024 holds 1>
// CHECK-NEXT: exec.launch @[[FALLBACK:[a-z_0-9]*]] reads {{\[}}[[RESULT]], {{.*}} updates {{\[}}[[RESULT]]]
// CHECK: nn.routine map @[[FALLBACK]] overwrites [0]
// CHECK: nn.add
// CHECK: nn.relu
nn.global parameter @w : tensor<4x4xf32>
nn.global parameter @b : tensor<4xf32>
nn.global state @y : tensor<1x2x4xf32>
nn.entry train {
  %w = nn.read @w : tensor<4x4xf32>
  %b = nn.read @b : tensor<4xf32>
  %0:2 = nn.gemm %w at 8 [0, 4, 1], %w at 0 [0, 1, 4] depth 4 bias %b then relu : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> (tensor<1x2x4xf32>, tensor<1024xui8>)
  nn.write @y = %0#0 : tensor<1x2x4xf32>
}
