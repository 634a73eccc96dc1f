// RUN: ingot-opt %s --ingot-select-convolutions --ingot-simplify --ingot-select-gemms | FileCheck %s --check-prefixes=CHECK,TILES
// RUN: ingot-opt %s --ingot-select-convolutions=chip=75 --ingot-simplify | FileCheck %s --check-prefixes=CHECK,OLD

// A result that is only rounded takes a 16-bit call. A weight's gradient stays in f32: it is a
// matmul of 16-bit patches or, on an old chip, a call on widened operands.
// CHECK: nn.library_conv forward {{.*}}1>} : (tensor<2x4x4x8xbf16>, tensor<8x3x3x8xbf16>) -> (tensor<2x4x4x8xbf16>,
// TILES: nn.patches {{.*}}xbf16>
// TILES: nn.matmul {{.*}} in bf16
// OLD: %[[WIDE:.*]] = nn.cast {{.*}}xbf16>{{.*}}xf32>
// OLD: nn.library_conv filter %[[WIDE]], {{.*}}, tf32} : (tensor<2x4x4x8xf32>, tensor<2x4x4x8xf32>) -> (tensor<8x3x3x8xf32>,
!x = tensor<2x4x4x8xf32>
!w = tensor<8x8x3x3xf32>
nn.global state @half : tensor<2x4x4x8xbf16>
nn.global state @x : !x
nn.global parameter @w : !w
nn.entry train {
  %x = nn.read @x : !x
  %w = nn.read @w : !w
  %y = nn.conv %x, %w in bf16 {stride = array<i64: 1, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 1} : (!x, !w) -> !x
  %narrow = nn.cast %y : (!x) -> tensor<2x4x4x8xbf16>
  %dw = nn.conv_weight_grad %x, %x in bf16 {stride = array<i64: 1, 1>, padding = array<i64: 1, 1>, dilation = array<i64: 1, 1>, groups = 1} : (!x, !x) -> !w
  nn.write @half = %narrow : tensor<2x4x4x8xbf16>
  nn.write @w = %dw : !w
}
