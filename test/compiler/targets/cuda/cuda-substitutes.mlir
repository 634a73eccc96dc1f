// RUN: ingot-opt %s --ingot-cuda-substitutes | FileCheck %s

#a = #exec.slice<temporary 0 + 64 holds 1>
#b = #exec.slice<temporary 256 + 64 holds 2>
#c = #exec.slice<temporary 512 + 64 holds 3>
#w = #exec.slice<temporary 1024 + 64 holds 4>

// Equal matmuls share a kernel, wherever they lie. A sum in place takes no pointer for its addend.
// CHECK: kernel.func @substitute_0 groups 1 lanes 128
// CHECK-NEXT: (%{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}):
// CHECK: kernel.func @substitute_1
// CHECK-NEXT: (%{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}):
// CHECK: exec.gemm {{.*}} substitute = @substitute_0
// CHECK-NEXT: exec.gemm {{.*}} substitute = @substitute_0
// CHECK-NEXT: exec.gemm {{.*}} substitute = @substitute_1
exec.commands train {
  exec.gemm f32 [1, 4, 4, 4] then none {lhs = #a, lhsStrides = array<i64: 0, 4, 1>, rhs = #a, rhsStrides = array<i64: 0, 4, 1>, addend = #b, result = #b, workspace = #w}
  exec.gemm f32 [1, 4, 4, 4] then none {lhs = #b, lhsStrides = array<i64: 0, 4, 1>, rhs = #a, rhsStrides = array<i64: 0, 4, 1>, addend = #c, result = #c, workspace = #w}
  exec.gemm f32 [1, 4, 4, 4] then none {lhs = #a, lhsStrides = array<i64: 0, 4, 1>, rhs = #a, rhsStrides = array<i64: 0, 4, 1>, addend = #b, result = #c, workspace = #w}
}
