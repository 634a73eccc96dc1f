// RUN: ingot-opt %s --ingot-fuse --ingot-order-writes --ingot-outline --ingot-schedule-collectives \
// RUN:   --ingot-plan-memory --ingot-verify-plan | FileCheck %s

// The large tensor starts before the next is computed, and the scalar rides with that one.
// Each wait comes just before the first kernel that needs it.
// CHECK: exec.commands train
// CHECK-NEXT: exec.launch @matmul
// CHECK-NEXT: %[[LARGE:.*]] = exec.start all_reduce f32 <temporary {{[0-9]+}} + 262144
// CHECK-NEXT: exec.launch @matmul
// CHECK: %[[SMALL:.*]] = exec.start all_reduce f32 <temporary {{[0-9]+}} + 1028
// CHECK-NEXT: exec.wait %[[LARGE]]
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.wait %[[SMALL]]
!square = tensor<256x256xf32>
nn.global parameter @w : !square
nn.global state @scalar : tensor<f32>
nn.global state @small : tensor<256xf32>
nn.global state @large : !square
nn.entry train {
  %w = nn.read @w : !square
  %large = nn.matmul %w, %w : (!square, !square) -> !square
  %next = nn.matmul %w, %w : (!square, !square) -> !square
  %small = nn.reduce sum %next [1] : (!square) -> tensor<256xf32>
  %scalar = nn.reduce sum %small [0] : (tensor<256xf32>) -> tensor<f32>
  %0 = nn.collective all_reduce %large : (!square) -> !square
  %1 = nn.collective all_reduce %small : (tensor<256xf32>) -> tensor<256xf32>
  %2 = nn.collective all_reduce %scalar : (tensor<f32>) -> tensor<f32>
  %3 = nn.neg %0 : !square
  %4 = nn.neg %1 : tensor<256xf32>
  %5 = nn.neg %2 : tensor<f32>
  nn.write @large = %3 : !square
  nn.write @small = %4 : tensor<256xf32>
  nn.write @scalar = %5 : tensor<f32>
}
