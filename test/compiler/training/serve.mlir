// RUN: ingot-opt %s --ingot-serve | FileCheck %s

// CHECK: nn.global served @served$w
// CHECK: nn.entry initialize
// CHECK: nn.write @w
// CHECK: nn.entry predict
// CHECK-NEXT: nn.read @served$w
// CHECK: nn.entry serve
// CHECK: nn.write @served$w
exec.settings shard full {replicas = 2}
exec.output "y" from [] {entries = 1} : tensor<8xf32>
nn.global parameter @w : tensor<8xf32>
nn.global output @output$y : tensor<8xf32>
nn.entry initialize {
  %0 = nn.constant dense<1.0> : tensor<8xf32>
  nn.write @w = %0 : tensor<8xf32>
}
nn.entry predict {
  %w = nn.read @w : tensor<8xf32>
  nn.write @output$y = %w : tensor<8xf32>
}
