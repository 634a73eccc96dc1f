// RUN: ingot-opt %s --ingot-keep-copies | FileCheck %s

// CHECK: nn.global parameter @w offloaded
// CHECK: nn.global scratch @scratch$w : tensor<32x32xbf16>
// CHECK: nn.entry prepare
// CHECK: nn.write @scratch$w
// CHECK: nn.entry train
// CHECK: %[[COPY:.*]] = nn.read @scratch$w
// CHECK: nn.transpose %[[COPY]]
// CHECK: nn.write @w = %[[NEXT:.*]] :
// CHECK-NEXT: %[[HALF:.*]] = nn.cast %[[NEXT]]
// CHECK-NEXT: nn.write @scratch$w = %[[HALF]]
!wide = tensor<32x32xf32>
!half = tensor<32x32xbf16>
exec.settings precision bf16 offload optimizer
nn.global parameter @w : !wide
nn.entry prepare {
}
nn.entry train {
  %w = nn.read @w : !wide
  %flipped = nn.transpose %w [1, 0] : (!wide) -> !wide
  %half = nn.cast %flipped : (!wide) -> !half
  %change = nn.matmul %half, %half in bf16 : (!half, !half) -> !wide
  %next = nn.sub %w, %change : !wide
  nn.write @w = %next : !wide
}
