// RUN: ingot-opt %s --ingot-cpu-to-llvm | FileCheck %s --implicit-check-not=intr.exp

// CHECK: exec.arena temporary 4
// CHECK: llvm.func @k(%{{.*}}: !llvm.ptr {llvm.noalias}
// CHECK: llvm.load {{.*}} {alignment = 4 : i64} : !llvm.ptr -> vector<8xf32>
// CHECK: llvm.intr.masked.gather
// CHECK: llvm.intr.fma
// CHECK: llvm.intr.sin
// CHECK: llvm.store
exec.arena temporary 4
func.func @k(%p: !kernel.ptr<f32> {llvm.noalias}, %at: i64, %many: vector<8xi64>) {
  %0 = kernel.load %p[%at] : !kernel.ptr<f32> -> vector<8xf32>
  %1 = kernel.gather %p[%many] : !kernel.ptr<f32>, vector<8xi64> -> vector<8xf32>
  %2 = math.exp %0 : vector<8xf32>
  %3 = math.sin %1 : vector<8xf32>
  %4 = arith.addf %2, %3 : vector<8xf32>
  kernel.store %4, %p[%at] : vector<8xf32>, !kernel.ptr<f32>
  return
}
