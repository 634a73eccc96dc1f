// RUN: ingot-opt %s --ingot-accumulate --ingot-stage-collectives | FileCheck %s --implicit-check-not=nn.collective

// The sums of a repeated entry are exchanged once, where they lie.
// CHECK: nn.entry train times 2 {
// CHECK: nn.write @carried$2
// CHECK-NEXT: nn.exchange all_reduce @carried$2 -> @carried$2
// CHECK: nn.entry train {
// CHECK-NEXT: %[[SUM:.*]] = nn.read @carried$2
// CHECK-NEXT: nn.write @w = %[[SUM]]
nn.global parameter @w : tensor<4xf32>
nn.entry train {
  %w = nn.read @w : tensor<4xf32>
  %0:2 = nn.grad(%w) seeds(%w) parts 2 {
  ^bb0(%v: tensor<4xf32>):
    nn.yield %v : tensor<4xf32>
  } : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  %g = nn.collective all_reduce %0#1 : (tensor<4xf32>) -> tensor<4xf32>
  nn.write @w = %g : tensor<4xf32>
}
