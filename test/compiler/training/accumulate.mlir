// RUN: ingot-opt %s --ingot-accumulate --remarks-filter='.*' --verify-diagnostics | FileCheck %s --implicit-check-not=nn.part

// The 16-bit value is summed in f32, and the gradient as a batch of one matrix.
// CHECK: nn.global carried @[[PART:[^ ]*]] : tensor<i64>
// CHECK: nn.global carried @[[MEAN:carried\$2]] : tensor<f32>
// CHECK: nn.global carried @[[SUM:carried\$4]] : tensor<1x2x3xf32>
// CHECK: nn.entry train {
// CHECK: nn.write @[[SUM]]
// CHECK: nn.entry train times 4 {
// CHECK: %[[NUMBER:.*]] = nn.read @[[PART]]
// CHECK: nn.grad
// CHECK: nn.cast %[[NUMBER]]
// CHECK: nn.write @[[SUM]]
// CHECK: nn.entry train {
// CHECK-NOT: nn.grad
// CHECK: nn.read @[[MEAN]]
// CHECK: nn.constant dense<4.0
// CHECK: nn.div
// CHECK: nn.read @[[SUM]]
// CHECK: nn.write @w
nn.global parameter @w : tensor<2x3xf32>
nn.global state @mean : tensor<bf16>
nn.entry train {
  %w = nn.read @w : tensor<2x3xf32>
  %seed = nn.constant dense<1.0> : tensor<f32>
  // expected-remark @+1 {{a step runs 4 micro-batches}}
  %0:4 = nn.grad(%w) seeds(%seed) parts 4 merges ["sum", "mean", "same"] {
  ^bb0(%v: tensor<2x3xf32>):
    %part = nn.part : tensor<i64>
    %number = nn.cast %part : (tensor<i64>) -> tensor<bf16>
    %loss = nn.reduce sum %v [0, 1] : (tensor<2x3xf32>) -> tensor<f32>
    nn.yield %loss, %number, %loss : tensor<f32>, tensor<bf16>, tensor<f32>
  } : (tensor<2x3xf32>, tensor<f32>) -> (tensor<f32>, tensor<bf16>, tensor<f32>, tensor<2x3xf32>)
  nn.write @mean = %0#1 : tensor<bf16>
  nn.write @w = %0#3 : tensor<2x3xf32>
}
