// RUN: ingot-opt %s --ingot-shard --remarks-filter='.*' --verify-diagnostics | FileCheck %s

// CHECK: nn.global optimizer @optimizer$m : tensor<342xf32> of tensor<32x32xf32>
// CHECK: %[[SHARE:.*]] = nn.collective reduce_scatter {{.*}} -> tensor<342xf32>
// The norm leaves the padding out.
// CHECK: nn.select
// CHECK-NEXT: %[[OWN:.*]] = nn.reduce sum {{.*}}(tensor<342xf32>)
// What needs no norm does not wait for it.
// CHECK: nn.write @optimizer$m = %{{.*}} : tensor<342xf32>
// CHECK-NEXT: nn.collective all_reduce %[[OWN]]
// CHECK: %[[WHOLE:.*]] = nn.collective all_gather {{.*}} -> tensor<32x32xf32>
// CHECK-NEXT: nn.write @w = %[[WHOLE]] : tensor
exec.settings shard optimizer {replicas = 3}
nn.global parameter @w : tensor<32x32xf32>
nn.global optimizer @optimizer$m : tensor<32x32xf32>
// expected-remark @+1 {{each replica updates its share of 1 parameters}}
nn.entry train {
  %w = nn.read @w : tensor<32x32xf32>
  %0:2 = nn.grad(%w) seeds(%w) {
  ^bb0(%v: tensor<32x32xf32>):
    nn.yield %v : tensor<32x32xf32>
  } : (tensor<32x32xf32>, tensor<32x32xf32>) -> (tensor<32x32xf32>, tensor<32x32xf32>)
  %g = nn.collective all_reduce %0#1 : (tensor<32x32xf32>) -> tensor<32x32xf32>
  %norm = nn.reduce sum %g [0, 1] : (tensor<32x32xf32>) -> tensor<f32>
  %sound = nn.compare eq %norm, %norm : tensor<f32>
  %m = nn.read @optimizer$m : tensor<32x32xf32>
  %next = nn.add %m, %g : tensor<32x32xf32>
  %moved = nn.sub %w, %next : tensor<32x32xf32>
  nn.write @optimizer$m = %next : tensor<32x32xf32>
  nn.write @w = %moved if %sound : tensor<32x32xf32>, tensor<i1>
}
