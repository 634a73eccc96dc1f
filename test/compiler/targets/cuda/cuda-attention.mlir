// RUN: ingot-opt %s --split-input-file --ingot-cuda-attention --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=nn.routine

!heads = tensor<3x256x2x64xbf16>
!rows = tensor<3x2x256xf32>

// Each of six heads has two blocks of 128 queries. Shared memory holds two
// buffers of 64 keys and 64 values, in rows of nine chunks.
// CHECK: llvm.mlir.global internal @forward_shared{{.*}}array<36864 x i8>
// CHECK: kernel.func @forward groups 12 lanes 128
// CHECK: llvm.nvvm.cp.async.cg.shared.global.16
// CHECK: scf.for
// CHECK-NEXT: llvm.nvvm.cp.async.wait.all
// CHECK-NEXT: nvvm.barrier0
// CHECK: llvm.nvvm.mma.m16n8k16.row.col.bf16
nn.routine attention @forward {
^bb0(%q: !heads):
  %0:2 = nn.attention %q, %q, %q in bf16 {causal = true, scale = 0.5} : (!heads, !heads, !heads) -> (!heads, !rows)
  nn.yield %0#0, %0#1 : !heads, !rows
}

// The gradient adds four blocks of 64 keys to each head.
// CHECK: kernel.func @backward groups 36 lanes 128
nn.routine attention @backward {
^bb0(%q: !heads, %l: !rows):
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l in bf16 {causal = true, scale = 0.5} : (!heads, !heads, !heads, !heads, !rows, !rows) -> (!heads, !heads, !heads)
  nn.yield %0#0, %0#1, %0#2 : !heads, !heads, !heads
}

// -----

!heads = tensor<3x256x2x64xf32>

// In f32 four lanes share two queries, and a tile has 32 keys and 32 values.
// CHECK: llvm.mlir.global internal @exact_shared{{.*}}array<16384 x i8>
// CHECK: kernel.func @exact groups 24 lanes 128
// CHECK-NOT: mma
// CHECK: llvm.intr.fma
// CHECK: nvvm.shfl.sync
nn.routine attention @exact {
^bb0(%q: !heads):
  %0:2 = nn.attention %q, %q, %q {causal = true, scale = -1.0} : (!heads, !heads, !heads) -> (!heads, tensor<3x2x256xf32>)
  nn.yield %0#0, %0#1 : !heads, tensor<3x2x256xf32>
}

// -----

!heads = tensor<1x4x1x1032xf16>

nn.routine attention @wide {
^bb0(%q: !heads):
  // expected-error@+1 {{has no kernel, since the size of a head is over 1024}}
  %0:2 = nn.attention %q, %q, %q in f16 {causal = true, scale = 1.0} : (!heads, !heads, !heads) -> (!heads, tensor<1x1x4xf32>)
  nn.yield %0#0, %0#1 : !heads, tensor<1x1x4xf32>
}
