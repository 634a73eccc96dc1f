// RUN: ingot-opt %s --split-input-file --ingot-select-convolutions --ingot-simplify \
// RUN:   --remarks-filter='.*' --verify-diagnostics=only-expected | FileCheck %s

// The library has a weight's input channels last, and plain f32 allows no TF32.
// CHECK-LABEL: @plain
// CHECK: %[[W:.*]] = nn.transpose {{.*}} -> tensor<6x3x3x2xf32>
// CHECK: %[[Y:[a-z_0-9]*]], %{{.*}} = nn.library_conv forward %[[X:.*]], %[[W]]
// CHECK-SAME: groups = 2 : i64, padding = array<i64: 1, 1>, stride = array<i64: 2, 1>}
// CHECK: nn.library_conv data %[[Y]], %[[W]] {{.*}}, tf32}
// CHECK: nn.library_conv filter %[[X]], %[[Y]] {{.*}}1>} : {{.*}} -> (tensor<6x3x3x2xf32>, tensor<{{[0-9]+}}xui8>)
// CHECK: nn.transpose {{.*}} -> tensor<6x2x3x3xf32>
!x = tensor<1x5x5x4xf32>
!w = tensor<6x2x3x3xf32>
!y = tensor<1x3x5x6xf32>
nn.global state @plain : !x
nn.global parameter @w : !w
nn.entry train {
  %x = nn.read @plain : !x
  %w = nn.read @w : !w
  %y = nn.conv %x, %w {stride = array<i64: 2, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 2} : (!x, !w) -> !y
  %dx = nn.conv_input_grad %y, %w in tf32 {stride = array<i64: 2, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 2} : (!y, !w) -> !x
  %dw = nn.conv_weight_grad %x, %y {stride = array<i64: 2, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 2} : (!x, !y) -> !w
  nn.write @plain = %dx : !x
  nn.write @w = %dw : !w
}

// -----

// CHECK-LABEL: @huge
// CHECK: nn.conv %
!x = tensor<2x32768x32768x1xf32>
!w = tensor<1x1x3x3xf32>
nn.global state @huge : !x
nn.global parameter @w : !w
nn.entry train {
  %x = nn.read @huge : !x
  %w = nn.read @w : !w
  // expected-remark @below {{too large for cuDNN's 32-bit sizes}}
  %y = nn.conv %x, %w {stride = array<i64: 1, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 1} : (!x, !w) -> !x
  nn.write @huge = %y : !x
}
