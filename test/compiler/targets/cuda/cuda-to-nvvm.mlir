// RUN: ingot-opt %s --ingot-cuda-to-nvvm --split-input-file --verify-diagnostics | FileCheck %s

// One warp reduces by shuffles alone.
// CHECK-LABEL: llvm.func @one_warp(%{{.*}}: !llvm.ptr<1> {llvm.noalias})
// CHECK-SAME: nvvm.kernel
// CHECK: nvvm.read.ptx.sreg.ctaid.x range <i32, 0, 3>
// CHECK: llvm.load {{.*}} {alignment = 16 : i64}
// CHECK-COUNT-4: llvm.call @__nv_cosf
// CHECK-COUNT-5: nvvm.shfl.sync bfly
// CHECK-NOT: nvvm.barrier
kernel.func @one_warp groups 3 lanes 32 elements 1 {
^bb0(%p: !kernel.ptr<f32>):
  %group = kernel.group_id
  %0 = kernel.load %p[%group] {alignment = 4} : !kernel.ptr<f32> -> vector<4xf32>
  %1 = math.cos %0 : vector<4xf32>
  %2 = vector.reduction <add>, %1 : vector<4xf32> into f32
  %3 = kernel.reduce_lanes sum %2 : f32
  kernel.store %3, %p[%group] : f32, !kernel.ptr<f32>
}

// Two meet in shared memory, and 64 bits travel as two halves.
// CHECK-LABEL: llvm.func @two_warps
// CHECK-COUNT-10: nvvm.shfl.sync bfly
// CHECK: llvm.store {{.*}} !llvm.ptr<3>
// CHECK: nvvm.barrier
// CHECK-COUNT-2: llvm.load {{.*}} !llvm.ptr<3>
// CHECK: nvvm.barrier
kernel.func @two_warps groups 1 lanes 64 elements 1 {
^bb0(%p: !kernel.ptr<i64>):
  %lane = kernel.lane_id
  %0 = kernel.reduce_lanes max %lane : i64
  kernel.store %0, %p[%lane] : i64, !kernel.ptr<i64>
}

// -----

// expected-error@+1 {{needs whole warps}}
kernel.func @k groups 1 lanes 1 elements 1 {
^bb0(%p: !kernel.ptr<i64>):
}
