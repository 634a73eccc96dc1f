// RUN: ingot-opt %s --ingot-fuse --ingot-order-writes --ingot-outline --ingot-plan-memory --ingot-verify-plan \
// RUN:   --ingot-cuda-gemms | FileCheck %s --implicit-check-not=exec.launch

// A sum in f32 of 16-bit matmuls grows where it lies. An offset counts operands.
// CHECK: exec.gemm bf16 to f32 [1, 2, 4, 4] then none
// CHECK-SAME: addend = #exec.slice<persistent 0 + 32 holds 0>
// CHECK-SAME: lhs = #exec.slice<persistent {{[0-9]+}} + 16 holds 0>
// CHECK-SAME: result = #exec.slice<persistent 0 + 32 holds 2>
// CHECK-SAME: workspace = #exec.slice<temporary 0 + 1024
nn.global state @sum : tensor<1x2x4xf32>
nn.global frozen @w : tensor<4x4xbf16>
nn.entry train {
  %w = nn.read @w : tensor<4x4xbf16>
  %sum = nn.read @sum : tensor<1x2x4xf32>
  %0:2 = nn.gemm %w at 8 [0, 4, 1], %w at 0 [0, 1, 4] depth 4 addend %sum then none : (tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<1x2x4xf32>) -> (tensor<1x2x4xf32>, tensor<1024xui8>)
  nn.write @sum = %0#0 : tensor<1x2x4xf32>
}
