// RUN: ingot-opt %s --ingot-narrow-moments | FileCheck %s

// CHECK: @optimizer$m : tensor<8xbf16>
// CHECK: @optimizer$scale : tensor<f32>
// CHECK: nn.entry prepare
// CHECK-NOT: nn.random
// CHECK: nn.entry train
// CHECK: nn.random uniform
// CHECK: nn.read @optimizer$m : tensor<8xbf16>
// The weight gets the value from before it is rounded.
// CHECK: %[[NEXT:.*]] = nn.neg
// CHECK: nn.write @optimizer$m = %{{.*}} : tensor<8xbf16>
// CHECK: nn.write @w = %[[NEXT]]
exec.settings {narrow_moments}
nn.global control @control$seed : tensor<i64>
nn.global control @control$batch_number : tensor<i64>
nn.global parameter @w : tensor<8xf32>
nn.global optimizer @optimizer$m : tensor<8xf32>
nn.global optimizer @optimizer$scale : tensor<f32>
nn.entry prepare {
  %w = nn.read @w : tensor<8xf32>
  nn.write @optimizer$m = %w : tensor<8xf32>
}
nn.entry train {
  %m = nn.read @optimizer$m : tensor<8xf32>
  %next = nn.neg %m : tensor<8xf32>
  nn.write @optimizer$m = %next : tensor<8xf32>
  nn.write @w = %next : tensor<8xf32>
}
