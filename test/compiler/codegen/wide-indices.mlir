// RUN: ingot-opt %s --ingot-emit-kernels='width=4 least-lanes=32 lanes=256 narrow-indices' | FileCheck %s

// Indices are narrowed to 32 bits only where their range allows: an offset past
// 2^31 elements is worked out in 64.
// CHECK-LABEL: kernel.func @large
// CHECK: %[[STRIDE:.*]] = arith.constant 65537 : i64
// CHECK: %[[ROW:.*]] = arith.muli %{{.*}}, %[[STRIDE]] : i64
// CHECK: %[[PLACE:.*]] = arith.addi %{{.*}}, %[[ROW]] : i64
// CHECK: kernel.store %{{.*}}[%[[PLACE]]] : vector<4xf32>
// CHECK: arith.constant 2147483648 : i64
nn.routine map @large {
^bb0(%x: tensor<65537x32768xf32>):
  %0 = nn.transpose %x [1, 0] : (tensor<65537x32768xf32>) -> tensor<32768x65537xf32>
  nn.yield %0 : tensor<32768x65537xf32>
}
