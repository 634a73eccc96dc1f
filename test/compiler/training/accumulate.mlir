// RUN: ingot-opt %s --ingot-accumulate --remarks-filter='.*' --verify-diagnostics | FileCheck %s --implicit-check-not=nn.part
// RUN: sed 's/^nn.entry train/exec.settings {replicas = 2}\n&/' %s | ingot-opt --ingot-all-reduce --ingot-accumulate \
// RUN:   | FileCheck %s --check-prefix=PEELED

// The loop carries the part's number and the sums. The 16-bit value is summed in f32.
// CHECK: %[[SUMS:.*]]:3 = nn.loop 4 lean carried
// CHECK: %[[NUMBER:.*]] = nn.read @carried$0 : tensor<i64>
// CHECK: nn.grad
// CHECK: nn.cast %[[NUMBER]]
// CHECK: } : ({{.*}}) -> (tensor<i64>, tensor<f32>, tensor<2x3xf32>)
// CHECK-NOT: nn.grad
// CHECK: nn.write @w = %[[SUMS]]#2

// Among replicas the last part follows the loop, so that a sum can leave as soon as it is complete.
// PEELED: nn.loop 3 lean
// PEELED: nn.write @carried$2
// PEELED: nn.grad
// PEELED: nn.collective all_reduce
nn.global parameter @w : tensor<2x3xf32>
nn.global state @total : tensor<bf16>
nn.entry train {
  %w = nn.read @w : tensor<2x3xf32>
  %seed = nn.constant dense<1.0> : tensor<f32>
  // expected-remark @+1 {{a step runs 4 micro-batches}}
  %0:4 = nn.grad(%w) seeds(%seed) parts 4 merges ["sum", "sum", "same"] {
  ^bb0(%v: tensor<2x3xf32>):
    %part = nn.part : tensor<i64>
    %number = nn.cast %part : (tensor<i64>) -> tensor<bf16>
    %loss = nn.reduce sum %v [0, 1] : (tensor<2x3xf32>) -> tensor<f32>
    nn.yield %loss, %number, %loss : tensor<f32>, tensor<bf16>, tensor<f32>
  } : (tensor<2x3xf32>, tensor<f32>) -> (tensor<f32>, tensor<bf16>, tensor<f32>, tensor<2x3xf32>)
  nn.write @total = %0#1 : tensor<bf16>
  nn.write @w = %0#3 : tensor<2x3xf32>
}
