// RUN: ingot-opt %s --split-input-file --ingot-cuda-matmuls --canonicalize --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=nn.routine --implicit-check-not=kernel.gather

!image = tensor<2x8x8x16xbf16>
!patches = tensor<2x8x8x3x3x16xbf16>

// Patches reach shared memory in whole chunks and past the registers, padding or not. So they
// do as the transposed operand of a weight's gradient.
// CHECK: kernel.func @weight groups 3 lanes 128
// CHECK: llvm.nvvm.cp.async.cg.shared.global.16
// CHECK: scf.for
// CHECK-NEXT: llvm.nvvm.cp.async.wait.all
// CHECK: ldmatrix.sync.aligned.m8n8.x4.trans
// CHECK: llvm.nvvm.mma.m16n8k16.row.col.bf16
nn.routine matmul @weight {
^bb0(%x: !image, %dy: tensor<128x24xbf16>):
  %0 = nn.patches %x {stride = array<i64: 1, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, fill = 0.0} : (!image) -> !patches
  %1 = nn.reshape %0 : (!patches) -> tensor<128x144xbf16>
  %2 = nn.transpose %1 [1, 0] : (tensor<128x144xbf16>) -> tensor<144x128xbf16>
  %3 = nn.matmul %2, %dy in bf16 : (tensor<144x128xbf16>, tensor<128x24xbf16>) -> tensor<144x24xf32>
  nn.yield %3 : tensor<144x24xf32>
}

// -----

// Operands of f32 stay off the tensor cores.
// CHECK-LABEL: kernel.func @wide
// CHECK-NOT: mma
// CHECK: fma
nn.routine matmul @wide {
^bb0(%x: tensor<4x4xf32>):
  %0 = nn.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  nn.yield %0 : tensor<4x4xf32>
}
