// RUN: ingot-opt %s --ingot-count-work | FileCheck %s

// The product loads 4 x 8 and 8 x 2 floats, and stores 4 x 2.
// CHECK: exec.commands train
// CHECK-NEXT: exec.launch @product {{.*}} {bytes = 224 : i64, flops = 128 : i64}
// CHECK-NEXT: exec.launch @neg {{.*}} {bytes = 64 : i64, flops = 0 : i64}
exec.commands train times 3 {
  exec.launch @product reads [] writes [] updates []
  exec.launch @neg reads [] writes [] updates []
}
// CHECK: exec.commands evaluate
// CHECK-NEXT: exec.launch @neg reads [] writes [] updates []{{$}}
exec.commands evaluate {
  exec.launch @neg reads [] writes [] updates []
}
nn.routine product @product {
^bb0(%a: tensor<4x8xf32>, %b: tensor<8x2xf32>):
  %0 = nn.matmul %a, %b : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
  nn.yield %0 : tensor<4x2xf32>
}
nn.routine map @neg {
^bb0(%a: tensor<4x2xf32>):
  %0 = nn.neg %a : tensor<4x2xf32>
  nn.yield %0 : tensor<4x2xf32>
}
