// RUN: ingot-opt %s --ingot-cpu-templates | FileCheck %s --implicit-check-not=kernel.gather
// RUN: ingot-opt %s --ingot-cpu-templates='width=16 registers=32' | FileCheck %s --check-prefix=WIDE
// RUN: not ingot-opt %s --ingot-cpu-templates=width=3 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: tiles need at least 8 registers

// A transposed operand is turned in registers as it is packed, and the
// activation is applied before the result is stored.
// CHECK-LABEL: func.func @linear
// CHECK: vector.shuffle
// CHECK: call @tile_6x16
// CHECK: math.tanh
// CHECK-NOT: call
// CHECK: kernel.store {{.*}}, %arg2[
// WIDE: call @tile_6x64
nn.routine matmul @linear {
^bb0(%x: tensor<48x32xf32>, %w: tensor<64x32xf32>):
  %0 = nn.transpose %w [1, 0] : (tensor<64x32xf32>) -> tensor<32x64xf32>
  %1 = nn.matmul %x, %0 : (tensor<48x32xf32>, tensor<32x64xf32>) -> tensor<48x64xf32>
  %2 = nn.tanh %1 : tensor<48x64xf32>
  nn.yield %2 : tensor<48x64xf32>
}

// Plain operands are read where they lie, ahead of time if they are large, and
// all passes sum in the result itself. That needs no scratch memory.
// CHECK-LABEL: func.func @plain
// CHECK-SAME: scratch = 0 : i64
// CHECK: kernel.prefetch %arg0
// CHECK: call @tile_6x16_{{[0-9]+}}(%arg2, %{{[^,]*}}, %arg0, %{{[^,]*}}, %arg1,
nn.routine matmul @plain {
^bb0(%x: tensor<480x512xf32>, %w: tensor<512x64xf32>):
  %0 = nn.matmul %x, %w : (tensor<480x512xf32>, tensor<512x64xf32>) -> tensor<480x64xf32>
  nn.yield %0 : tensor<480x64xf32>
}

// The scores of this head would take 256 MiB. Its scratch is under 100 kB.
// CHECK-LABEL: func.func @attend
// CHECK-SAME: scratch = {{[0-9][0-9][0-9][0-9][0-9]}} : i64
nn.routine attention @attend {
^bb0(%q: tensor<1x8192x1x16xf32>):
  %0:2 = nn.attention %q, %q, %q {causal = true, scale = 0.25} : (tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>) -> (tensor<1x8192x1x16xf32>, tensor<1x1x8192xf32>)
  nn.yield %0#0, %0#1 : tensor<1x8192x1x16xf32>, tensor<1x1x8192xf32>
}

// Its gradient keeps one head's query gradient: under 1 MB.
// CHECK-LABEL: func.func @attend_back
// CHECK-SAME: scratch = {{[0-9][0-9][0-9][0-9][0-9][0-9]}} : i64
nn.routine attention @attend_back {
^bb0(%q: tensor<1x8192x1x16xf32>, %l: tensor<1x1x8192xf32>):
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = true, scale = 0.25} : (tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x1x8192xf32>, tensor<1x1x8192xf32>) -> (tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>)
  nn.yield %0#0, %0#1, %0#2 : tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>, tensor<1x8192x1x16xf32>
}

// A tile takes four steps of the depth at a time, and then the rest.
// CHECK: func.func @tile_6x16
// CHECK: scf.for
// CHECK-COUNT-48: vector.fma
// CHECK-NEXT: scf.yield
// CHECK: scf.for
// CHECK-COUNT-12: vector.fma
// CHECK-NEXT: scf.yield
