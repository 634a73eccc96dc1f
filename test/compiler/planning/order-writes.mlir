// RUN: ingot-opt %s --split-input-file --ingot-fuse --ingot-order-writes | FileCheck %s

// The matmul reads the old weights, so the update moves after it.
// CHECK-LABEL: module @reader_first
// CHECK: nn.fusion matmul
// CHECK: nn.fusion map({{.*}}) overwrites [0]
// CHECK-NOT: nn.fusion
module @reader_first {
  nn.global parameter @w : tensor<4x4xf32>
  nn.global state @y : tensor<4x4xf32>
  nn.entry train {
    %w = nn.read @w : tensor<4x4xf32>
    %0 = nn.neg %w : tensor<4x4xf32>
    nn.write @w = %0 : tensor<4x4xf32>
    %1 = nn.matmul %w, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    nn.write @y = %1 : tensor<4x4xf32>
  }
}

// -----

// A transpose would read what it has already overwritten.
// CHECK-LABEL: module @out_of_step
// CHECK-NOT: overwrites
// CHECK: %[[TURNED:.*]] = nn.fusion map
// CHECK: nn.transpose
// CHECK: %[[COPY:.*]] = nn.fusion map(%[[TURNED]]) {
// CHECK: nn.write @w = %[[COPY]]
module @out_of_step {
  nn.global parameter @w : tensor<4x4xf32>
  nn.entry train {
    %w = nn.read @w : tensor<4x4xf32>
    %0 = nn.transpose %w [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    nn.write @w = %0 : tensor<4x4xf32>
  }
}

// -----

// Each kernel of a swap must run before the other, so one of them is copied.
// CHECK-LABEL: module @swap
// CHECK-COUNT-3: nn.fusion
// CHECK-NOT: nn.fusion
module @swap {
  nn.global state @a : tensor<4xf32>
  nn.global state @b : tensor<4xf32>
  nn.entry train {
    %a = nn.read @a : tensor<4xf32>
    %b = nn.read @b : tensor<4xf32>
    nn.write @a = %b : tensor<4xf32>
    nn.write @b = %a : tensor<4xf32>
  }
}

// -----

// Each matmul adds to the sum where it lies, but never writes over its own operand.
// CHECK-LABEL: module @sums
// CHECK: nn.fusion matmul(%{{.*}}, %{{.*}}) overwrites [1]
// CHECK: nn.fusion matmul(%{{[0-9]*}}) {
// CHECK: nn.fusion map
module @sums {
  nn.global parameter @w : tensor<4x4xf32>
  nn.global state @sum : tensor<4x4xf32>
  nn.global state @square : tensor<4x4xf32>
  nn.entry train {
    %w = nn.read @w : tensor<4x4xf32>
    %sum = nn.read @sum : tensor<4x4xf32>
    %0 = nn.matmul %w, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = nn.add %sum, %0 : tensor<4x4xf32>
    nn.write @sum = %1 : tensor<4x4xf32>
    %square = nn.read @square : tensor<4x4xf32>
    %2 = nn.matmul %square, %square : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    nn.write @square = %2 : tensor<4x4xf32>
  }
}
