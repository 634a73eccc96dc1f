// RUN: ingot-opt %s --split-input-file --ingot-lower-guards --ingot-decompose --ingot-fuse | FileCheck %s
// RUN: ingot-opt %s --split-input-file --ingot-lower-guards --ingot-decompose --ingot-fuse=enable=false | FileCheck %s --check-prefix=OFF
// RUN: not ingot-opt %s --split-input-file --ingot-fuse 2>&1 | FileCheck %s --check-prefix=EARLY

// A transposed operand, a bias and an activation all join the matmul.
// CHECK-LABEL: module @layer
// CHECK: nn.fusion matmul
// CHECK: nn.transpose
// CHECK: nn.matmul
// CHECK: nn.relu
// CHECK-NOT: nn.fusion
// OFF-LABEL: module @layer
// OFF-COUNT-6: nn.fusion
// OFF-NOT: nn.fusion
module @layer {
  nn.global parameter @w : tensor<8x8xf32>
  nn.global parameter @b : tensor<1x8xf32>
  nn.global state @y : tensor<8x8xf32>
  nn.entry train {
    %w = nn.read @w : tensor<8x8xf32>
    %b = nn.read @b : tensor<1x8xf32>
    %0 = nn.transpose %w [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
    %1 = nn.matmul %w, %0 : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
    %2 = nn.broadcast %b : (tensor<1x8xf32>) -> tensor<8x8xf32>
    %3 = nn.add %1, %2 : tensor<8x8xf32>
    %4 = nn.relu %3 : tensor<8x8xf32>
    nn.write @y = %4 : tensor<8x8xf32>
  }
}

// -----

// A softmax is one kernel, and only its result is stored.
// CHECK-LABEL: module @softmax
// CHECK: nn.fusion row
// CHECK: nn.reduce max
// CHECK: nn.reduce sum
// CHECK: } : (tensor<4x9xf32>) -> tensor<4x9xf32>
// CHECK-NOT: nn.fusion
// OFF-LABEL: module @softmax
// EARLY: 'nn.softmax' op cannot be fused
module @softmax {
  nn.global state @x : tensor<4x9xf32>
  nn.global state @y : tensor<4x9xf32>
  nn.entry train {
    %x = nn.read @x : tensor<4x9xf32>
    %0 = nn.softmax %x : tensor<4x9xf32>
    nn.write @y = %0 : tensor<4x9xf32>
  }
}

// -----

// An update stays out of a reduction's kernel, where it could not be in place.
// CHECK-LABEL: module @update
// CHECK: nn.fusion row
// CHECK: } : (tensor<9xf32>) -> tensor<f32>
// CHECK: nn.fusion map
module @update {
  nn.global state @x : tensor<9xf32>
  nn.entry train {
    %x = nn.read @x : tensor<9xf32>
    %0 = nn.reduce sum %x [0] : (tensor<9xf32>) -> tensor<f32>
    %1 = nn.reshape %0 : (tensor<f32>) -> tensor<1xf32>
    %2 = nn.broadcast %1 : (tensor<1xf32>) -> tensor<9xf32>
    %3 = nn.div %x, %2 : tensor<9xf32>
    nn.write @x = %3 : tensor<9xf32>
  }
}

// -----

// A column kernel also finishes its totals, which are then never stored.
// CHECK-LABEL: module @finish
// CHECK: nn.fusion column
// CHECK: } : (tensor<4x9xf32>) -> tensor<9xbf16>
// CHECK-NOT: nn.fusion
module @finish {
  nn.global state @x : tensor<4x9xf32>
  nn.global state @y : tensor<9xbf16>
  nn.entry train {
    %x = nn.read @x : tensor<4x9xf32>
    %0 = nn.reduce sum %x [0] : (tensor<4x9xf32>) -> tensor<9xf32>
    %1 = nn.cast %0 : (tensor<9xf32>) -> tensor<9xbf16>
    nn.write @y = %1 : tensor<9xbf16>
  }
}

// -----

// Row totals that are read down columns are not ready within the row.
// CHECK-LABEL: module @across_rows
// CHECK: nn.fusion row
// CHECK: nn.fusion map
module @across_rows {
  nn.global state @x : tensor<4x4xf32>
  nn.entry train {
    %x = nn.read @x : tensor<4x4xf32>
    %0 = nn.reduce sum %x [1] : (tensor<4x4xf32>) -> tensor<4xf32>
    %1 = nn.reshape %0 : (tensor<4xf32>) -> tensor<1x4xf32>
    %2 = nn.broadcast %1 : (tensor<1x4xf32>) -> tensor<4x4xf32>
    %3 = nn.sub %x, %2 : tensor<4x4xf32>
    nn.write @x = %3 : tensor<4x4xf32>
  }
}

// -----

// The new momentum could be computed with the gradient, but is first needed
// after the guard. It waits, and so needs no temporary.
// CHECK-LABEL: module @update
// CHECK: nn.fusion matmul
// CHECK-NOT: nn.add
// CHECK: nn.fusion row
// CHECK-NOT: nn.add
// CHECK: %[[NEXT:.*]]:2 = nn.fusion map
// CHECK: nn.add
// CHECK: nn.write @m = %[[NEXT]]#0
// CHECK: nn.write @w = %[[NEXT]]#1
module @update {
  nn.global parameter @w : tensor<4x4xf32>
  nn.global optimizer @m : tensor<4x4xf32>
  nn.entry train {
    %w = nn.read @w : tensor<4x4xf32>
    %m = nn.read @m : tensor<4x4xf32>
    %g = nn.matmul %w, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %rows = nn.reduce sum %g [1] : (tensor<4x4xf32>) -> tensor<4xf32>
    %norm = nn.reduce sum %rows [0] : (tensor<4xf32>) -> tensor<f32>
    %ok = nn.compare eq %norm, %norm : tensor<f32>
    %m1 = nn.add %m, %g : tensor<4x4xf32>
    %w1 = nn.sub %w, %m1 : tensor<4x4xf32>
    nn.write @m = %m1 if %ok : tensor<4x4xf32>, tensor<i1>
    nn.write @w = %w1 if %ok : tensor<4x4xf32>, tensor<i1>
  }
}

// -----

// Kernels that cannot merge recompute a cheap value, and share a costly one.
// CHECK-LABEL: module @repeats
// CHECK: nn.fusion row
// CHECK-DAG: nn.tanh
// CHECK-DAG: nn.sin
// CHECK: nn.fusion column
// CHECK-NOT: nn.sin
// CHECK: nn.tanh
// CHECK-NOT: nn.sin
module @repeats {
  nn.global parameter @x : tensor<4x4xf32>
  nn.global state @rows : tensor<4xf32>
  nn.global state @columns : tensor<4xf32>
  nn.entry train {
    %x = nn.read @x : tensor<4x4xf32>
    %cheap = nn.tanh %x : tensor<4x4xf32>
    %costly = nn.sin %x : tensor<4x4xf32>
    %0 = nn.add %cheap, %costly : tensor<4x4xf32>
    %1 = nn.mul %cheap, %costly : tensor<4x4xf32>
    %2 = nn.reduce sum %0 [1] : (tensor<4x4xf32>) -> tensor<4xf32>
    %3 = nn.reduce sum %1 [0] : (tensor<4x4xf32>) -> tensor<4xf32>
    nn.write @rows = %2 : tensor<4xf32>
    nn.write @columns = %3 : tensor<4xf32>
  }
}
