// RUN: ingot-opt %s --ingot-fuse --ingot-order-writes --ingot-outline --ingot-bucket-collectives --ingot-plan-memory --ingot-verify-plan | FileCheck %s

// Only the last run exchanges. The large tensor starts before the next is
// computed, and the scalar rides with that one.
// CHECK: exec.commands train times 2 temporaries {{[0-9]+}} {
// CHECK-NOT: exec.start
// CHECK: exec.commands train temporaries {{[0-9]+}} {
// CHECK-NEXT: exec.launch @matmul
// CHECK-NEXT: exec.start all_reduce f32 <persistent 0 + 262144 holds 0>
// CHECK-NEXT: exec.launch
// CHECK: exec.start all_reduce f32 <persistent 262144 + 1028 holds 0>
// CHECK-NEXT: exec.wait
nn.global parameter @w : tensor<256x256xf32>
nn.global carried @scalar : tensor<f32>
nn.global carried @small : tensor<256xf32>
nn.global carried @large : tensor<256x256xf32>
nn.entry train times 3 {
  %w = nn.read @w : tensor<256x256xf32>
  %large = nn.matmul %w, %w : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  %next = nn.matmul %w, %w : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  %small = nn.reduce sum %next [1] : (tensor<256x256xf32>) -> tensor<256xf32>
  %scalar = nn.reduce sum %small [0] : (tensor<256xf32>) -> tensor<f32>
  nn.write @scalar = %scalar : tensor<f32>
  nn.write @small = %small : tensor<256xf32>
  nn.write @large = %large : tensor<256x256xf32>
  nn.exchange all_reduce @scalar -> @scalar
  nn.exchange all_reduce @small -> @small
  nn.exchange all_reduce @large -> @large
}
