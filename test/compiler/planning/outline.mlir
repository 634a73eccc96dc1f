// RUN: ingot-opt %s --ingot-fuse=enable=false --ingot-outline | FileCheck %s

// Slices that differ only in their start are not the same kernel.
// CHECK: nn.call @[[EXP:map_[0-9]+]]
// CHECK-NEXT: nn.call @[[EXP]]
// CHECK-NEXT: nn.call @map_1
// CHECK-NEXT: nn.call @map_2
// CHECK-NOT: nn.fusion
// CHECK: nn.routine map @[[EXP]]
// CHECK: nn.exp
// CHECK-NOT: nn.exp
nn.global parameter @x : tensor<4xf32>
nn.global state @y : tensor<2xf32>
nn.entry train {
  %x = nn.read @x : tensor<4xf32>
  %0 = nn.exp %x : tensor<4xf32>
  %1 = nn.exp %0 : tensor<4xf32>
  %2 = nn.slice %1 axis 0 start 0 size 2 stride 1 : (tensor<4xf32>) -> tensor<2xf32>
  %3 = nn.slice %1 axis 0 start 2 size 2 stride 1 : (tensor<4xf32>) -> tensor<2xf32>
  %4 = nn.add %2, %3 : tensor<2xf32>
  nn.write @y = %4 : tensor<2xf32>
}
