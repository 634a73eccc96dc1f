// RUN: ingot-opt %s --ingot-cpu-loops --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: func.func @k(%[[P:[a-z0-9]*]]: {{[^,]*}}, %[[BEGIN:[a-z0-9]*]]: i64, %[[END:[a-z0-9]*]]: i64,
// CHECK-SAME: grain = 8 : i64, groups = 100 : i64, lanes = 1 : i64, scratch = 0
// CHECK: scf.for %[[GROUP:.*]] = %[[BEGIN]] to %[[END]]
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: kernel.store %[[ZERO]], %[[P]][%[[GROUP]]]
kernel.func @k groups 100 lanes 1 elements 1024 {
^bb0(%p: !kernel.ptr<i64>):
  %group = kernel.group_id
  %lane = kernel.lane_id
  %sum = kernel.reduce_lanes sum %lane : i64
  kernel.store %sum, %p[%group] : i64, !kernel.ptr<i64>
}

// -----

// expected-error@+1 {{has more than the one lane of a CPU}}
kernel.func @k groups 1 lanes 32 elements 1 {
^bb0(%p: !kernel.ptr<i64>):
}
