// RUN: ingot-opt %s --ingot-select-gemms=workspace=64 | FileCheck %s --implicit-check-not=nn.matmul

// CHECK-LABEL: @layer
// CHECK-NEXT: nn.gemm %arg0 at 4 [0, 12, 1], %arg1 at 0 [0, 1, 4] depth 4 addend %arg3 bias %arg2 then relu
// CHECK-SAME: tensor<64xui8>
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @layer(%x: tensor<4x12xf32>, %w: tensor<4x4xf32>, %b: tensor<1x4xf32>, %sum: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = nn.slice %x axis 1 start 4 size 4 stride 1 : (tensor<4x12xf32>) -> tensor<4x4xf32>
  %1 = nn.transpose %w [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = nn.matmul %0, %1 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %3 = nn.broadcast %b : (tensor<1x4xf32>) -> tensor<4x4xf32>
  %4 = nn.add %2, %3 : tensor<4x4xf32>
  %5 = nn.add %sum, %4 : tensor<4x4xf32>
  %6 = nn.relu %5 : tensor<4x4xf32>
  return %6 : tensor<4x4xf32>
}

// A repeated matrix has the batch stride 0. A reversed one is copied.
// CHECK-LABEL: @batches
// CHECK: %[[COPY:.*]] = nn.slice
// CHECK: nn.gemm %[[COPY]] at 0 [16, 4, 1], %arg1 at 0 [0, 4, 1]
func.func @batches(%x: tensor<3x4x4xf32>, %w: tensor<1x4x4xf32>) -> tensor<3x4x4xf32> {
  %0 = nn.slice %x axis 1 start 3 size 4 stride -1 : (tensor<3x4x4xf32>) -> tensor<3x4x4xf32>
  %1 = nn.broadcast %w : (tensor<1x4x4xf32>) -> tensor<3x4x4xf32>
  %2 = nn.matmul %0, %1 : (tensor<3x4x4xf32>, tensor<3x4x4xf32>) -> tensor<3x4x4xf32>
  return %2 : tensor<3x4x4xf32>
}

// The library's tanh is too coarse for f32.
// CHECK-LABEL: @exact_gelu
// CHECK: then none
// CHECK: nn.tanh
func.func @exact_gelu(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %half = nn.constant dense<0.5> : tensor<4x4xf32>
  %one = nn.constant dense<1.0> : tensor<4x4xf32>
  %slope = nn.constant dense<0.7978846> : tensor<4x4xf32>
  %cubic = nn.constant dense<0.044715> : tensor<4x4xf32>
  %h = nn.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = nn.mul %h, %h : tensor<4x4xf32>
  %1 = nn.mul %0, %h : tensor<4x4xf32>
  %2 = nn.mul %1, %cubic : tensor<4x4xf32>
  %3 = nn.add %2, %h : tensor<4x4xf32>
  %4 = nn.mul %slope, %3 : tensor<4x4xf32>
  %t = nn.tanh %4 : tensor<4x4xf32>
  %5 = nn.add %t, %one : tensor<4x4xf32>
  %6 = nn.mul %5, %half : tensor<4x4xf32>
  %y = nn.mul %h, %6 : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @gelu
// CHECK-NEXT: then gelu {{.*}} -> (tensor<1x4x4xf32>, tensor<64xui8>)
// CHECK-NOT: nn.tanh
func.func @gelu(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %half = nn.constant dense<0.5> : tensor<4x4xf32>
  %one = nn.constant dense<1.0> : tensor<4x4xf32>
  %slope = nn.constant dense<0.7978846> : tensor<4x4xf32>
  %cubic = nn.constant dense<0.044715> : tensor<4x4xf32>
  %h = nn.matmul %x, %x in tf32 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = nn.mul %h, %h : tensor<4x4xf32>
  %1 = nn.mul %0, %h : tensor<4x4xf32>
  %2 = nn.mul %1, %cubic : tensor<4x4xf32>
  %3 = nn.add %2, %h : tensor<4x4xf32>
  %4 = nn.mul %slope, %3 : tensor<4x4xf32>
  %t = nn.tanh %4 : tensor<4x4xf32>
  %5 = nn.add %t, %one : tensor<4x4xf32>
  %6 = nn.mul %5, %half : tensor<4x4xf32>
  %y = nn.mul %h, %6 : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// A gradient needs the tanh, so the library keeps the activation's input.
// CHECK-LABEL: @gelu_in_training
// CHECK: then gelu {{.*}} -> (tensor<1x8x8xf32>, tensor<64xui8>, tensor<1x8x8xf32>)
// CHECK: nn.tanh
func.func @gelu_in_training(%x: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %half = nn.constant dense<0.5> : tensor<8x8xf32>
  %one = nn.constant dense<1.0> : tensor<8x8xf32>
  %slope = nn.constant dense<0.7978846> : tensor<8x8xf32>
  %cubic = nn.constant dense<0.044715> : tensor<8x8xf32>
  %h = nn.matmul %x, %x in tf32 : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %0 = nn.mul %h, %h : tensor<8x8xf32>
  %1 = nn.mul %0, %h : tensor<8x8xf32>
  %2 = nn.mul %1, %cubic : tensor<8x8xf32>
  %3 = nn.add %2, %h : tensor<8x8xf32>
  %4 = nn.mul %slope, %3 : tensor<8x8xf32>
  %t = nn.tanh %4 : tensor<8x8xf32>
  %5 = nn.add %t, %one : tensor<8x8xf32>
  %6 = nn.mul %5, %half : tensor<8x8xf32>
  %y = nn.mul %h, %6 : tensor<8x8xf32>
  return %y, %t : tensor<8x8xf32>, tensor<8x8xf32>
}

// CHECK-LABEL: @nearly_gelu
// CHECK: then none
func.func @nearly_gelu(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %half = nn.constant dense<0.5> : tensor<4x4xf32>
  %one = nn.constant dense<1.0> : tensor<4x4xf32>
  %slope = nn.constant dense<0.7978846> : tensor<4x4xf32>
  %cubic = nn.constant dense<0.0447> : tensor<4x4xf32>
  %h = nn.matmul %x, %x in tf32 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = nn.mul %h, %h : tensor<4x4xf32>
  %1 = nn.mul %0, %h : tensor<4x4xf32>
  %2 = nn.mul %1, %cubic : tensor<4x4xf32>
  %3 = nn.add %2, %h : tensor<4x4xf32>
  %4 = nn.mul %slope, %3 : tensor<4x4xf32>
  %t = nn.tanh %4 : tensor<4x4xf32>
  %5 = nn.add %t, %one : tensor<4x4xf32>
  %6 = nn.mul %5, %half : tensor<4x4xf32>
  %y = nn.mul %h, %6 : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// A 16-bit result takes its addend and its bias in 16 bits.
// CHECK-LABEL: @narrowed
// CHECK-NEXT: %[[BIAS:.*]] = nn.cast %arg1
// CHECK-NEXT: nn.gemm {{.*}} addend %arg0 bias %[[BIAS]] then none {{.*}} -> (tensor<1x4x4xbf16>,
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @narrowed(%x: tensor<4x4xbf16>, %b: tensor<1x4xf32>) -> tensor<4x4xbf16> {
  %0 = nn.matmul %x, %x in bf16 : (tensor<4x4xbf16>, tensor<4x4xbf16>) -> tensor<4x4xf32>
  %1 = nn.broadcast %b : (tensor<1x4xf32>) -> tensor<4x4xf32>
  %2 = nn.add %0, %1 : tensor<4x4xf32>
  %3 = nn.cast %x : (tensor<4x4xbf16>) -> tensor<4x4xf32>
  %4 = nn.add %2, %3 : tensor<4x4xf32>
  %5 = nn.cast %4 : (tensor<4x4xf32>) -> tensor<4x4xbf16>
  return %5 : tensor<4x4xbf16>
}

// A sum of gradients stays f32.
// CHECK-LABEL: @accumulated
// CHECK-NEXT: nn.gemm {{.*}} addend %arg1 then none {{.*}} -> (tensor<1x4x4xf32>,
func.func @accumulated(%x: tensor<4x4xf16>, %sum: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = nn.matmul %x, %x in f16 : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf32>
  %1 = nn.add %sum, %0 : tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// The later of two matmuls adds the earlier, which then need not wait in memory.
// CHECK-LABEL: @two_terms
// CHECK-NEXT: %[[FIRST:[a-z_0-9]*]], {{.*}} = nn.gemm %arg0
// CHECK-NEXT: nn.gemm %arg1 {{.*}} addend %[[FIRST]]
func.func @two_terms(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = nn.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = nn.matmul %y, %y : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = nn.add %0, %1 : tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}
