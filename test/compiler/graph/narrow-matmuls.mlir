// RUN: ingot-opt %s --ingot-narrow-matmuls | FileCheck %s --implicit-check-not=stored

// CHECK-LABEL: @half
// CHECK: %[[A:.*]] = nn.cast %arg0 : (tensor<2x2xf32>) -> tensor<2x2xbf16>
// CHECK: %[[B:.*]] = nn.cast %arg1 : (tensor<2x2xf32>) -> tensor<2x2xbf16>
// CHECK: nn.matmul %[[A]], %[[B]] in bf16 {{.*}} -> tensor<2x2xf32>
func.func @half(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xbf16> {
  %0 = nn.matmul %a, %b in bf16 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = nn.cast %0 {nn.stored} : (tensor<2x2xf32>) -> tensor<2x2xbf16>
  return %1 : tensor<2x2xbf16>
}

// CHECK-LABEL: @tf32
// CHECK-NEXT: nn.matmul %arg0, %arg0 in tf32
func.func @tf32(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = nn.matmul %a, %a in tf32 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
