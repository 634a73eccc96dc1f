// RUN: ingot-opt %s --ingot-plan-loops | FileCheck %s
// RUN: ingot-opt %s --ingot-plan-loops --ingot-autodiff --ingot-trim-loops | FileCheck %s --check-prefix=TRIMMED
// RUN: ingot-opt %s --ingot-autodiff --ingot-hoist-invariants | FileCheck %s --check-prefix=HOISTED
// RUN: sed 's/^nn.entry train/exec.settings recompute full\n&/' %s | ingot-opt --ingot-plan-loops \
// RUN:   | FileCheck %s --check-prefix=LEAN

// Only the matmul that needs the carry, and that the next turn needs, stays.
// CHECK: nn.matmul {{.*}} -> tensor<22x4xf32>
// CHECK: nn.loop 11
// CHECK: nn.matmul {{.*}} -> tensor<2x4xf32>
// CHECK-NOT: nn.matmul
// CHECK: } : (
// CHECK: nn.matmul {{.*}} -> tensor<22x4xf32>

// The weight's gradient is no sum over turns, but matmuls that contract them.
// TRIMMED: nn.loop 11 reverse
// TRIMMED-NOT: nn.matmul {{.*}} -> tensor<4x4xf32>
// TRIMMED: } : (
// TRIMMED: nn.matmul {{.*}} (tensor<4x22xf32>, tensor<22x4xf32>)

// HOISTED: nn.sin
// HOISTED: nn.loop 11
// HOISTED-NOT: nn.sin
// HOISTED: nn.matmul {{.*}} -> tensor<2x4xf32>

// LEAN: nn.loop 3 lean
// LEAN: nn.loop 3 carried
// LEAN: nn.loop 2 carried
!h = tensor<2x4xf32>
!w = tensor<4x4xf32>
!all = tensor<11x2x4xf32>
nn.global parameter @w : !w
nn.global input @x : !all
nn.entry train {
  %old = nn.read @w : !w
  %x = nn.read @x : !all
  %r:2 = nn.grad(%old) seeds(%x) {
  ^bb0(%w: !w):
    %zero = nn.constant dense<0.0> : !h
    %0:2 = nn.loop 11 carried(%zero) sliced(%x) fixed(%w) {
      %h = nn.read @carried$0 : !h
      %each = nn.read @sliced$0 : !h
      %raw = nn.read @fixed$0 : !w
      %v = nn.sin %raw : !w
      %early = nn.matmul %each, %v : (!h, !w) -> !h
      %own = nn.matmul %h, %v : (!h, !w) -> !h
      %sum = nn.add %early, %own : !h
      %next = nn.tanh %sum : !h
      %late = nn.matmul %next, %v : (!h, !w) -> !h
      nn.write @carried$0 = %next : !h
      nn.write @stacked$0 = %late : !h
    } : (!h, !all, !w) -> (!h, !all)
    nn.yield %0#1 : !all
  } : (!w, !all) -> (!all, !w)
  nn.write @w = %r#1 : !w
}
