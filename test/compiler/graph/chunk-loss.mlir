// RUN: ingot-opt %s --split-input-file --ingot-chunk-loss=bytes=64 --remarks-filter='.*' --verify-diagnostics=only-expected | FileCheck %s

// The odd rows come first, and a loop has the rest. What leaves the chunks is summed or concatenated.
// CHECK-LABEL: module @unequal
// CHECK-NOT: tensor<5x8xf32>
// CHECK: nn.cross_entropy {{.*}}(tensor<2x8xf32>, tensor<2xi32>)
// CHECK: %[[FIRST:.*]] = nn.matmul {{.*}}(tensor<2x2xf32>, tensor<2x8xf32>) -> tensor<2x8xf32>
// CHECK: %[[REST:.*]]:2 = nn.loop 1 lean carried(%[[FIRST]])
// CHECK: nn.cross_entropy {{.*}}(tensor<3x8xf32>, tensor<3xi32>)
// CHECK: nn.matmul {{.*}}(tensor<2x3xf32>, tensor<3x8xf32>)
// CHECK: %[[LOSSES:.*]] = nn.concat
// CHECK: nn.write @losses = %[[LOSSES]]
// CHECK: nn.write @w = %[[REST]]#0
module @unequal {
  nn.global input @x : tensor<5x2xf32>
  nn.global input @y : tensor<5xi32>
  nn.global parameter @w : tensor<2x8xf32>
  nn.global state @losses : tensor<5xf32>
  nn.entry train {
    %x = nn.read @x : tensor<5x2xf32>
    %y = nn.read @y : tensor<5xi32>
    %w = nn.read @w : tensor<2x8xf32>
    // expected-remark @+1 {{the 5 rows of 8 logits, with their loss and gradients, are computed 3 at a time}}
    %logits = nn.matmul %x, %w : (tensor<5x2xf32>, tensor<2x8xf32>) -> tensor<5x8xf32>
    %losses = nn.cross_entropy %logits, %y : (tensor<5x8xf32>, tensor<5xi32>) -> tensor<5xf32>
    nn.write @losses = %losses : tensor<5xf32>
    %odds = nn.softmax %logits : tensor<5x8xf32>
    %turned = nn.transpose %x [1, 0] : (tensor<5x2xf32>) -> tensor<2x5xf32>
    %gradient = nn.matmul %turned, %odds : (tensor<2x5xf32>, tensor<5x8xf32>) -> tensor<2x8xf32>
    nn.write @w = %gradient : tensor<2x8xf32>
  }
}

// -----

// CHECK-LABEL: module @across_rows
// CHECK: nn.log_softmax {{.*}} tensor<4x8xf32>
module @across_rows {
  nn.global input @x : tensor<4x2xf32>
  nn.global parameter @w : tensor<2x8xf32>
  nn.global state @most : tensor<8xf32>
  nn.entry train {
    %x = nn.read @x : tensor<4x2xf32>
    %w = nn.read @w : tensor<2x8xf32>
    %logits = nn.matmul %x, %w : (tensor<4x2xf32>, tensor<2x8xf32>) -> tensor<4x8xf32>
    %odds = nn.log_softmax %logits : tensor<4x8xf32>
    // expected-remark @+1 {{the logits exist whole}}
    %most = nn.reduce max %odds [0] : (tensor<4x8xf32>) -> tensor<8xf32>
    nn.write @most = %most : tensor<8xf32>
  }
}
