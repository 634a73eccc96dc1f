// RUN: ingot-opt %s --ingot-count-work | FileCheck %s
// RUN: ingot-opt %s --ingot-count-work='flop-cost=2 instruction-cost=10' \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=SHARES

#a = #exec.slice<temporary 0 + 128 holds 0>
#b = #exec.slice<temporary 128 + 64 holds 0>
#c = #exec.slice<temporary 192 + 32 holds 1>
#d = #exec.slice<temporary 224 + 32 holds 2>
#first = loc("m":1:1)
#second = loc("m":2:1)

// The matmul loads 4 x 8 and 8 x 2 floats, and stores 4 x 2.
// CHECK: exec.commands train
// CHECK-NEXT: exec.launch @matmul {{.*}} {exec.bytes = 224 : i64, exec.flops = 128 : i64}
// CHECK-NEXT: exec.launch @neg {{.*}} {exec.bytes = 64 : i64, exec.flops = 0 : i64}
// Its 8 sines cost 8 x 100 x 10, and the rest 224 + 2 x 128.
// SHARES: exec.launch @matmul
// SHARES-SAME: fused<array<f64: 8.000000e+03, 0.000000e+00>>[fused<"update">["m":2:1]]
// SHARES-SAME: fused<array<f64: 4.800000e+02, 1.280000e+02>>[fused<"update">["m":1:1]]
exec.commands train {
  exec.launch @matmul reads [#a, #b] writes [#c] updates [] loc(fused<[#first, #second]>[#first])
  exec.launch @neg reads [#c] writes [#d] updates []
}
// CHECK: exec.commands evaluate
// CHECK-NEXT: exec.launch @neg {{.*}} updates []{{$}}
exec.commands evaluate {
  exec.launch @neg reads [#c] writes [#d] updates []
}
nn.routine matmul @matmul {
^bb0(%a: tensor<4x8xf32>, %b: tensor<8x2xf32>):
  %0 = nn.matmul %a, %b : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
  %1 = nn.sin %0 : tensor<4x2xf32>
  nn.yield %1 : tensor<4x2xf32>
}
nn.routine map @neg {
^bb0(%a: tensor<4x2xf32>):
  %0 = nn.neg %a : tensor<4x2xf32>
  nn.yield %0 : tensor<4x2xf32>
}
