// RUN: ingot-opt %s --ingot-pad-matmuls=columns=100 | FileCheck %s
// RUN: ingot-opt %s --ingot-pad-matmuls | FileCheck %s --check-prefix=SHORT
// SHORT-NOT: x128x

nn.global parameter @x : tensor<64x64xbf16>
nn.global parameter @w : tensor<101x64xbf16>
nn.global state @greatest : tensor<64xf32>
nn.global state @dx : tensor<64x64xf32>
nn.global state @dw : tensor<101x64xf32>

// The weight is padded once. Reductions and matmuls see a mask in place of the
// padding, and only what leaves is sliced.
// CHECK-LABEL: nn.entry train
// CHECK: %[[W:.*]] = nn.concat {{.*}} -> tensor<128x64xbf16>
// CHECK: nn.matmul {{.*}} -> tensor<64x128xf32>
// CHECK-DAG: %[[LOW:.*]] = nn.constant dense<0xFF800000> : tensor<64x128xf32>
// CHECK-DAG: %[[OWN:.*]] = nn.compare lt
// CHECK: %[[TERMS:.*]] = nn.select %[[OWN]], %{{.*}}, %[[LOW]]
// CHECK: nn.reduce max %[[TERMS]]
// CHECK: nn.exp {{.*}} : tensor<64x128xf32>
// CHECK: %[[G:.*]] = nn.select %[[OWN]], {{.*}}tensor<64x128xbf16>
// CHECK: nn.matmul %[[G]], %[[W]]
// CHECK: nn.transpose %[[G]]
// CHECK: %[[DW:.*]] = nn.matmul {{.*}} -> tensor<128x64xf32>
// CHECK-NEXT: nn.slice %[[DW]] axis 0 start 0 size 101
nn.entry train {
  %x = nn.read @x : tensor<64x64xbf16>
  %w = nn.read @w : tensor<101x64xbf16>
  %0 = nn.transpose %w [1, 0] : (tensor<101x64xbf16>) -> tensor<64x101xbf16>
  %1 = nn.matmul %x, %0 in bf16 : (tensor<64x64xbf16>, tensor<64x101xbf16>) -> tensor<64x101xf32>
  %2 = nn.reduce max %1 [1] : (tensor<64x101xf32>) -> tensor<64xf32>
  %3 = nn.exp %1 : tensor<64x101xf32>
  %4 = nn.cast %3 : (tensor<64x101xf32>) -> tensor<64x101xbf16>
  %5 = nn.matmul %4, %w in bf16 : (tensor<64x101xbf16>, tensor<101x64xbf16>) -> tensor<64x64xf32>
  %6 = nn.transpose %4 [1, 0] : (tensor<64x101xbf16>) -> tensor<101x64xbf16>
  %7 = nn.matmul %6, %x in bf16 : (tensor<101x64xbf16>, tensor<64x64xbf16>) -> tensor<101x64xf32>
  nn.write @greatest = %2 : tensor<64xf32>
  nn.write @dx = %5 : tensor<64x64xf32>
  nn.write @dw = %7 : tensor<101x64xf32>
}
