// RUN: ingot-opt %s --ingot-merge-launches | FileCheck %s
// RUN: ingot-opt %s --ingot-merge-launches=pointers=3 | FileCheck %s --check-prefix=FEW
// RUN: ingot-opt %s --ingot-merge-launches --ingot-emit-kernels='width=4 least-lanes=32 lanes=256' \
// RUN:   | FileCheck %s --check-prefix=CODE --implicit-check-not=kernel.func --implicit-check-not=arith.mulf

// The plan is verified again, so a horizontal group whose members do depend is refused.
// RUN: sed 's/{exec.flops = 7 : i64}/{nn.concurrent = 0 : i64}/' %s | not ingot-opt --ingot-merge-launches 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// WRONG: error: 'exec.launch' op reads {{.*}} which is not there

// So is a merged kernel that does not fit its routines.
// RUN: ingot-opt %s --ingot-merge-launches -o %t
// RUN: emit() { sed "$1" %t | not ingot-opt --ingot-emit-kernels 2>&1 | grep "error: .*$2"; }
// RUN: emit 's/runs \[@scale, /runs [/' 'a list of pointers for each'
// RUN: emit 's/runs \[@scale/runs [@absent/' 'only map, row and column routines'
// RUN: emit 's/i64: 0, 1>/i64: 0>/' 'the wrong number of pointers'
// RUN: emit 's/i64: 0, 1>/i64: 9, 1>/' 'must number its pointers from 0'

#factor = #exec.slice<input 0 + 4 holds 0>
#a = #exec.slice<persistent 0 + 8192 holds 0>
#b = #exec.slice<persistent 8192 + 8192 holds 0>
#c = #exec.slice<persistent 16384 + 64 holds 0>
#negated = #exec.slice<temporary 0 + 64 holds 2>
exec.arena input 4
exec.arena persistent 16448
exec.arena temporary 128

// The parts share the factor's pointer, and their work adds up.
// CHECK: exec.commands train
// CHECK-NEXT: exec.launch @merged_0 reads [{{.*}}persistent 0 + {{.*}}input 0 + {{.*}}persistent 8192 + {{.*}}persistent 16384 + {{[^,]*}}] writes
// CHECK-SAME: {exec.bytes = 321 : i64, exec.flops = 0 : i64}
// CHECK-NEXT: exec.launch @negate {{.*}} {exec.flops = 7 : i64}
// CHECK: exec.merged @merged_0 runs [@scale, @scale, @negate] on [array<i64: 0, 1>, array<i64: 2, 1>, array<i64: 3, 4>]
// FEW: exec.commands train
// FEW-NEXT: exec.launch @merged_0
// FEW-NEXT: exec.launch @negate
// FEW-NEXT: exec.launch @negate
// FEW: exec.merged @merged_0 runs [@scale, @scale] on
exec.commands train {
  exec.launch @scale reads [#a, #factor] writes [] updates [#exec.slice<persistent 0 + 8192 holds 1>]
      {nn.concurrent = 0 : i64, exec.bytes = 1 : i64, exec.flops = 0 : i64}
  exec.launch @negate reads [#c] writes [#negated] updates []
      {nn.concurrent = 0 : i64, exec.bytes = 20 : i64, exec.flops = 0 : i64}
  exec.launch @scale reads [#b, #factor] writes [] updates [#exec.slice<persistent 8192 + 8192 holds 3>]
      {nn.concurrent = 0 : i64, exec.bytes = 300 : i64, exec.flops = 0 : i64}
  exec.launch @negate reads [#negated] writes [#exec.slice<temporary 64 + 64 holds 4>] updates []
      {exec.flops = 7 : i64}
}

// A routine's code is there once, however many parts run it, and has no kernel
// of its own unless that is launched.
// CODE: kernel.func @negate groups 1 lanes 32
// CODE: kernel.func @merged_0 groups 5 lanes 256
// CODE: arith.mulf
// CODE: arith.negf
nn.routine map @scale overwrites [0] {
^bb0(%x: tensor<2048xf32>, %f: tensor<1xf32>):
  %0 = nn.broadcast %f : (tensor<1xf32>) -> tensor<2048xf32>
  %1 = nn.mul %x, %0 : tensor<2048xf32>
  nn.yield %1 : tensor<2048xf32>
}
nn.routine map @negate {
^bb0(%x: tensor<16xf32>):
  %0 = nn.neg %x : tensor<16xf32>
  nn.yield %0 : tensor<16xf32>
}
