// RUN: ingot-opt %s --ingot-fuse-horizontally | FileCheck %s
// RUN: ingot-opt %s --ingot-fuse-horizontally --ingot-plan-memory --ingot-merge-launches \
// RUN:   | FileCheck %s --check-prefix=PLAN

nn.global parameter @a : tensor<8x8xf32>
nn.global parameter @b : tensor<8x8xf32>
nn.global state @x : tensor<512x8xf32>
nn.global state @y : tensor<512x8xf32>
nn.global state @totals : tensor<8xf32>
nn.global state @others : tensor<8xf32>

// What needs no matmul rises, and updates sink. An update still follows every
// reader of the old value.
// CHECK-LABEL: nn.entry train rows 1
// CHECK:      nn.call @negate({{.*}}) {nn.concurrent = 0
// CHECK-NEXT: nn.call @negate({{.*}}) {nn.concurrent = 0
// CHECK-NEXT: nn.call @multiply({{[^{]*}}) :
// CHECK-NEXT: nn.call @gradient({{[^{]*}}) :
// CHECK-NEXT: nn.call @multiply({{[^{]*}}) :
// CHECK-NEXT: nn.call @gradient({{[^{]*}}) :
// CHECK-NEXT: nn.call @update({{.*}}) {nn.concurrent = 1
// CHECK-NEXT: nn.call @update({{.*}}) {nn.concurrent = 1
// PLAN-LABEL: exec.commands train rows 1
// PLAN-NEXT: exec.launch @merged_0
// PLAN-COUNT-4: exec.launch @{{multiply|gradient}}
// PLAN-NEXT: exec.launch @merged_1
// PLAN-NEXT: }
nn.entry train rows 1 {
  %a = nn.read @a : tensor<8x8xf32>
  %b = nn.read @b : tensor<8x8xf32>
  %x = nn.read @x : tensor<512x8xf32>
  %0 = nn.call @negate(%a) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = nn.call @multiply(%x, %0) : (tensor<512x8xf32>, tensor<8x8xf32>) -> tensor<512x8xf32>
  %2 = nn.call @gradient(%1) : (tensor<512x8xf32>) -> tensor<8x8xf32>
  %3 = nn.call @update(%a, %2) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %4 = nn.call @negate(%b) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %5 = nn.call @multiply(%1, %4) : (tensor<512x8xf32>, tensor<8x8xf32>) -> tensor<512x8xf32>
  %6 = nn.call @gradient(%5) : (tensor<512x8xf32>) -> tensor<8x8xf32>
  %7 = nn.call @update(%b, %6) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  nn.write @a = %3 : tensor<8x8xf32>
  nn.write @b = %7 : tensor<8x8xf32>
}

// A reduction stays where it is, if waiting would keep a large tensor alive.
// CHECK-LABEL: nn.entry train rows 2
// CHECK-NOT: nn.concurrent
nn.entry train rows 2 {
  %a = nn.read @a : tensor<8x8xf32>
  %x = nn.read @x : tensor<512x8xf32>
  %0 = nn.call @multiply(%x, %a) : (tensor<512x8xf32>, tensor<8x8xf32>) -> tensor<512x8xf32>
  %1 = nn.call @total(%0) : (tensor<512x8xf32>) -> tensor<8xf32>
  %2 = nn.call @multiply(%x, %a) : (tensor<512x8xf32>, tensor<8x8xf32>) -> tensor<512x8xf32>
  %3 = nn.call @total(%2) : (tensor<512x8xf32>) -> tensor<8xf32>
  nn.write @totals = %1 : tensor<8xf32>
  nn.write @others = %3 : tensor<8xf32>
}

// Nothing but the old value of @x orders these two.
// CHECK-LABEL: nn.entry train rows 3
// CHECK-NOT: nn.concurrent
nn.entry train rows 3 {
  %x = nn.read @x : tensor<512x8xf32>
  %0 = nn.call @copy(%x) : (tensor<512x8xf32>) -> tensor<512x8xf32>
  %1 = nn.call @clear() : () -> tensor<512x8xf32>
  nn.write @y = %0 : tensor<512x8xf32>
  nn.write @x = %1 : tensor<512x8xf32>
}

nn.routine map @negate {
^bb0(%w: tensor<8x8xf32>):
  %0 = nn.neg %w : tensor<8x8xf32>
  nn.yield %0 : tensor<8x8xf32>
}
nn.routine matmul @multiply {
^bb0(%x: tensor<512x8xf32>, %w: tensor<8x8xf32>):
  %0 = nn.matmul %x, %w : (tensor<512x8xf32>, tensor<8x8xf32>) -> tensor<512x8xf32>
  nn.yield %0 : tensor<512x8xf32>
}
nn.routine matmul @gradient {
^bb0(%x: tensor<512x8xf32>):
  %0 = nn.transpose %x [1, 0] : (tensor<512x8xf32>) -> tensor<8x512xf32>
  %1 = nn.matmul %0, %x : (tensor<8x512xf32>, tensor<512x8xf32>) -> tensor<8x8xf32>
  nn.yield %1 : tensor<8x8xf32>
}
nn.routine map @update overwrites [0] {
^bb0(%w: tensor<8x8xf32>, %g: tensor<8x8xf32>):
  %0 = nn.sub %w, %g : tensor<8x8xf32>
  nn.yield %0 : tensor<8x8xf32>
}
nn.routine column @total {
^bb0(%x: tensor<512x8xf32>):
  %0 = nn.reduce sum %x [0] : (tensor<512x8xf32>) -> tensor<8xf32>
  nn.yield %0 : tensor<8xf32>
}
nn.routine map @copy {
^bb0(%x: tensor<512x8xf32>):
  %0 = nn.copy %x : tensor<512x8xf32>
  nn.yield %0 : tensor<512x8xf32>
}
nn.routine map @clear {
  %0 = nn.constant dense<0.0> : tensor<512x8xf32>
  nn.yield %0 : tensor<512x8xf32>
}
