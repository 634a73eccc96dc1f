// RUN: ingot-opt %s --ingot-plan-memory --ingot-verify-plan | FileCheck %s
// RUN: sed 's/= nn.call @neg(%a) .*/= nn.neg %a : tensor<64xf32>/' %s | not ingot-opt --ingot-plan-memory 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EARLY

// Three temporaries need room for two, and the last result goes straight home.
// CHECK: exec.arena persistent 256
// CHECK: exec.arena input 256
// CHECK: exec.arena constant 4 = [2, 1, 0, 0]
// CHECK: exec.arena temporary 512
// CHECK: exec.tensor input "x" at <input 0 + 256 holds 0>
// CHECK: exec.commands train rows 64
// CHECK-NEXT: reads [#exec.slice<input 0 + 256 holds 0>] writes [#exec.slice<temporary 0 + 256 holds 1>]
// CHECK-NEXT: reads [#exec.slice<temporary 0 + 256 holds 1>] writes [#exec.slice<temporary 256 + 256 holds 2>]
// CHECK-NEXT: reads [#exec.slice<temporary 256 + 256 holds 2>] writes [#exec.slice<temporary 0 + 256 holds 3>]
// CHECK-NEXT: writes [] updates [#exec.slice<persistent 0 + 256 holds 4>]
// EARLY: 'nn.neg' op cannot be planned
nn.global parameter @w : tensor<64xf32>
nn.global input @input$x : tensor<64xf32>
nn.entry train rows 64 {
  %w = nn.read @w : tensor<64xf32>
  %x = nn.read @input$x : tensor<64xf32>
  %data = nn.data dense<258> : tensor<i32>
  %a = nn.call @neg(%x) : (tensor<64xf32>) -> tensor<64xf32>
  %b = nn.call @neg(%a) : (tensor<64xf32>) -> tensor<64xf32>
  %c = nn.call @neg(%b) : (tensor<64xf32>) -> tensor<64xf32>
  %d = nn.call @add(%w, %c) : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  nn.write @w = %d : tensor<64xf32>
}
nn.routine map @neg {
^bb0(%a: tensor<64xf32>):
  %0 = nn.neg %a : tensor<64xf32>
  nn.yield %0 : tensor<64xf32>
}
nn.routine map @add overwrites [0] {
^bb0(%a: tensor<64xf32>, %b: tensor<64xf32>):
  %0 = nn.add %a, %b : tensor<64xf32>
  nn.yield %0 : tensor<64xf32>
}
