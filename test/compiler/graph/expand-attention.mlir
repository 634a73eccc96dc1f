// RUN: ingot-opt %s --ingot-expand-attention | FileCheck %s --implicit-check-not=nn.attention

exec.settings {plain_attention}

// CHECK-LABEL: @forward
// CHECK: nn.matmul {{.*}} -> tensor<1x2x5x5xf32>
// CHECK: nn.compare le
// CHECK: nn.reduce max
// CHECK: nn.matmul {{.*}} -> tensor<1x2x5x4xf32>
// CHECK: nn.cast {{.*}} -> tensor<1x5x2x4xf16>
func.func @forward(%q: tensor<1x5x2x4xf16>) -> tensor<1x5x2x4xf16> {
  %0:2 = nn.attention %q, %q, %q {causal = true, scale = 0.5} : (tensor<1x5x2x4xf16>, tensor<1x5x2x4xf16>, tensor<1x5x2x4xf16>) -> (tensor<1x5x2x4xf16>, tensor<1x2x5xf32>)
  return %0#0 : tensor<1x5x2x4xf16>
}

// The weights come back from the log-sum-exp, with no reduction.
// CHECK-LABEL: @backward
// CHECK-NOT: nn.reduce
// CHECK-COUNT-5: nn.matmul
func.func @backward(%q: tensor<1x5x2x4xf32>, %l: tensor<1x2x5xf32>) -> tensor<1x5x2x4xf32> {
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = false, scale = 0.5} : (tensor<1x5x2x4xf32>, tensor<1x5x2x4xf32>, tensor<1x5x2x4xf32>, tensor<1x5x2x4xf32>, tensor<1x2x5xf32>, tensor<1x2x5xf32>) -> (tensor<1x5x2x4xf32>, tensor<1x5x2x4xf32>, tensor<1x5x2x4xf32>)
  return %0#0 : tensor<1x5x2x4xf32>
}
