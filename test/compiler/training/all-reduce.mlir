// RUN: ingot-opt %s --ingot-all-reduce --remarks-filter='.*' --verify-diagnostics | FileCheck %s

// A value that is the same everywhere is not sent. A fault is the first replica's.
// CHECK: %[[OWN:.*]]:4 = nn.grad
// CHECK-DAG: nn.read @control$replica
// CHECK-DAG: nn.write @state = %[[OWN]]#1
// CHECK-DAG: nn.collective all_reduce %[[OWN]]#0
// CHECK-DAG: nn.collective all_reduce {{.*}} -> tensor<3xi64>
// CHECK-DAG: %[[SUM:.*]] = nn.collective all_reduce %[[OWN]]#3
// CHECK: nn.reduce min
// CHECK: nn.gather
// CHECK: nn.write @w = %[[SUM]]
// expected-remark @+1 {{3 replicas add up their gradients}}
exec.settings {replicas = 3}
nn.global parameter @w : tensor<f32>
nn.global state @state : tensor<f32>
nn.global report @loss : tensor<f32>
nn.global report @fault : tensor<i32>
nn.entry train {
  %w = nn.read @w : tensor<f32>
  %0:4 = nn.grad(%w) seeds(%w) merges ["sum", "same", "fault"] {
  ^bb0(%v: tensor<f32>):
    %code = nn.cast %v : (tensor<f32>) -> tensor<i32>
    nn.yield %v, %v, %code : tensor<f32>, tensor<f32>, tensor<i32>
  } : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<i32>, tensor<f32>)
  nn.write @state = %0#1 : tensor<f32>
  nn.write @loss = %0#0 : tensor<f32>
  nn.write @fault = %0#2 : tensor<i32>
  nn.write @w = %0#3 : tensor<f32>
}
