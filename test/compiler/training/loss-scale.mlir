// RUN: ingot-opt %s --split-input-file --ingot-loss-scale --remarks-filter='.*' --verify-diagnostics | FileCheck %s --implicit-check-not=nn.update_scale

// CHECK-LABEL: module @dynamic
// CHECK: nn.entry prepare
// CHECK: nn.constant dense<1.024000e+03>
// CHECK: nn.write @optimizer$loss_scale =
// CHECK: nn.entry train
// CHECK: %[[SCALE:.*]] = nn.read @optimizer$loss_scale :
// CHECK: %[[SEED:.*]] = nn.mul %{{.*}}, %[[SCALE]]
// CHECK: %[[INVERSE:.*]] = nn.div %{{.*}}, %[[SCALE]]
// CHECK: %[[GRAD:.*]]:2 = nn.grad(%{{.*}}) seeds(%[[SEED]])
// CHECK: %[[UNSCALED:.*]] = nn.mul %[[GRAD]]#1, %[[INVERSE]]
// CHECK: %[[FINITE:.*]] = nn.compare lt %[[UNSCALED]]
// CHECK: nn.write @optimizer$loss_scale_age =
// CHECK: nn.write @report$loss_scale = %[[SCALE]]
// CHECK: nn.write @w = %[[UNSCALED]] if %[[FINITE]]
module @dynamic {
  nn.global parameter @w : tensor<f32>
  nn.entry prepare {}
  nn.entry train {
    %w = nn.read @w : tensor<f32>
    %seed = nn.constant dense<0.5> : tensor<f32>
    %0:2 = nn.grad(%w) seeds(%seed) {
    ^bb0(%v: tensor<f32>):
      nn.yield %v : tensor<f32>
    } : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
    %true = nn.constant dense<true> : tensor<i1>
    // expected-remark @+1 {{starts at 1024; an overflow skips the step and multiplies it by 0.5, down to 1, and 10 updates in a row by 2}}
    %applies, %fails = nn.update_scale %0#1, %true {initial = 1024.0, growth = 2.0, backoff = 0.5, interval = 10, floor = 1.0} : (tensor<f32>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
    nn.write @w = %0#1 if %applies : tensor<f32>, tensor<i1>
  }
}

// -----

// A fixed scale has no state, so a run can resume with another.
// CHECK-LABEL: module @fixed
// CHECK-NOT: optimizer
// CHECK: nn.write @report$skipped
module @fixed {
  nn.entry train {
    %norm = nn.constant dense<0.5> : tensor<f32>
    %true = nn.constant dense<true> : tensor<i1>
    // expected-remark @+1 {{fixed at 8}}
    %applies, %fails = nn.update_scale %norm, %true {initial = 8.0, growth = 1.0, backoff = 1.0, interval = 1, floor = 8.0} : (tensor<f32>, tensor<i1>) -> (tensor<i1>, tensor<i1>)
  }
}
