// RUN: ingot-opt %s --ingot-autodiff --split-input-file --verify-diagnostics | FileCheck %s

// A parameter used twice gets the sum; one behind a detach, or not used, gets
// zeros; and nothing is built for a value that is no parameter.
// CHECK-LABEL: nn.entry
// CHECK-DAG: %[[W:.*]] = nn.read @w
// CHECK-DAG: %[[X:.*]] = nn.read @x
// CHECK: %[[E:.*]] = nn.exp %[[W]]
// CHECK-NOT: nn.grad
// CHECK: %[[BY_W:.*]] = nn.mul %[[X]], %[[E]]
// CHECK-NEXT: %[[BY_E:.*]] = nn.mul %[[X]], %[[W]]
// CHECK-NEXT: %[[THROUGH:.*]] = nn.mul %[[BY_E]], %[[E]]
// CHECK-NEXT: %[[SUM:.*]] = nn.add %[[BY_W]], %[[THROUGH]]
// CHECK-NEXT: %[[ZERO:.*]] = nn.constant dense<0.0
// CHECK-NEXT: nn.write @w = %[[SUM]]
// CHECK-NEXT: nn.write @x = %[[ZERO]]
nn.global parameter @w : tensor<f32>
nn.global parameter @x : tensor<f32>
nn.entry train {
  %w = nn.read @w : tensor<f32>
  %x = nn.read @x : tensor<f32>
  %r:3 = nn.grad(%w, %x) seeds(%x) {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %0 = nn.exp %a : tensor<f32>
    %1 = nn.mul %a, %0 : tensor<f32>
    %2 = nn.detach %b : tensor<f32>
    %3 = nn.add %1, %2 : tensor<f32>
    nn.yield %3 : tensor<f32>
  } : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>)
  nn.write @w = %r#1 : tensor<f32>
  nn.write @x = %r#2 : tensor<f32>
}

// -----

func.func @f(%w: tensor<f32>) {
  %r:2 = nn.grad(%w) seeds(%w) {
  ^bb0(%a: tensor<f32>):
    // expected-error@+1 {{has no derivative}}
    %0 = nn.fusion map(%a) {
    ^bb0(%b: tensor<f32>):
      nn.yield %b : tensor<f32>
    } : (tensor<f32>) -> tensor<f32>
    nn.yield %0 : tensor<f32>
  } : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}
