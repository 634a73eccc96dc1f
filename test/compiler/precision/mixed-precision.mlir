// RUN: ingot-opt %s --ingot-mixed-precision --remarks-filter='.*' 2>%t | FileCheck %s --implicit-check-not=pinned
// RUN: FileCheck %s --check-prefix=REMARK --match-full-lines <%t
// RUN: ingot-opt %s --ingot-mixed-precision --ingot-autodiff | FileCheck %s --check-prefix=GRAD
// RUN: sed 's/precision bf16/precision tf32/' %s | ingot-opt --ingot-mixed-precision \
// RUN:   | FileCheck %s --check-prefix=TF32 --implicit-check-not=bf16
// RUN: sed 's/precision bf16/precision f32/' %s | ingot-opt --ingot-mixed-precision \
// RUN:   | FileCheck %s --check-prefix=F32 --implicit-check-not=bf16 --implicit-check-not=pinned

// REMARK: {{.*}}remark: [Passed] decision | Category:mixed-precision | Remark="2 of 4 matmuls and attentions multiply in bf16 and sum in f32, and their activations are stored in 16 bits"
// REMARK: {{.*}}remark: [Missed] decision | Category:mixed-precision | Remark="this matmul is left as it is: an operand holds indices, counts, state or a fixed table"
// REMARK: {{.*}}remark: [Missed] decision | Category:mixed-precision | Remark="this matmul is left as it is: its call says 'precision = f32'"
// REMARK: {{.*}}remark: [Passed] decision | Category:mixed-precision | Remark="1 frozen parameter is held in bf16"

// TF32-COUNT-4: nn.matmul {{.*}} in tf32
// F32: nn.grad

!t = tensor<4x4xf32>
exec.settings precision bf16

// CHECK: nn.global parameter @w : tensor<4x4xf32>
// CHECK: nn.global frozen @ice : tensor<4x4xbf16>
// CHECK: nn.global frozen @kept : tensor<4x4xf32>
nn.global parameter @w : !t
nn.global parameter @b : !t
nn.global frozen @ice : !t
nn.global frozen @kept : !t
nn.global state @mean : !t
nn.global input @input$x : !t
nn.global input @input$places : tensor<4x4xi32>

// CHECK-LABEL: nn.entry initialize
// CHECK: %[[ICE:.*]] = nn.cast {{.*}} -> tensor<4x4xbf16>
// CHECK-NEXT: nn.write @ice = %[[ICE]]
nn.entry initialize {
  %0 = nn.constant dense<0.1> : !t
  nn.write @ice = %0 : !t
}

// CHECK-LABEL: nn.entry train
// GRAD-LABEL: nn.entry train
nn.entry train {
  %w = nn.read @w : !t
  %b = nn.read @b : !t
  %seed = nn.constant dense<1.0> : !t
  %loss, %dw, %db = nn.grad(%w, %b) seeds(%seed) {
  ^bb0(%weight: !t, %bias: !t):
    // The result is rounded once, after its bias and its ReLU.
    // CHECK: %[[X:.*]] = nn.read @input$x
    // CHECK-NEXT: nn.matmul %[[X]], %arg0 in bf16 : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    // CHECK-NEXT: nn.add
    // CHECK-NEXT: %[[RELU:.*]] = nn.relu
    // CHECK-NEXT: %[[NARROW:.*]] = nn.cast %[[RELU]] {nn.stored} {{.*}} -> tensor<4x4xbf16>
    // CHECK-NEXT: nn.cast %[[NARROW]]
    %x = nn.read @input$x : !t
    %0 = nn.matmul %x, %weight : (!t, !t) -> !t
    %1 = nn.add %0, %bias : !t
    %2 = nn.relu %1 : !t

    // CHECK: %[[ANGLES:.*]] = nn.matmul %{{[0-9]+}}, %arg0 :
    // CHECK-NEXT: nn.cos %[[ANGLES]]
    // CHECK-NEXT: nn.mul
    %places = nn.read @input$places : tensor<4x4xi32>
    %3 = nn.cast %places : (tensor<4x4xi32>) -> !t
    %angles = nn.matmul %3, %weight : (!t, !t) -> !t
    %4 = nn.cos %angles : !t
    %turned = nn.mul %2, %4 : !t
    %5 = nn.softmax %turned : !t

    // CHECK: %[[EXACT:.*]] = nn.matmul %{{[0-9]+}}, %{{[0-9]+}} :
    %kept = nn.read @kept : !t
    %6 = nn.matmul %5, %kept {nn.pinned} : (!t, !t) -> !t

    // An operand is rounded for its matmul alone, and a prediction not at all.
    // CHECK-NEXT: nn.read @ice : tensor<4x4xbf16>
    // CHECK-NEXT: nn.cast
    // CHECK-NEXT: nn.cast %[[EXACT]] :
    // CHECK-NEXT: nn.cast
    // CHECK-NEXT: %[[PREDICTION:.*]] = nn.matmul {{.*}} in bf16
    // CHECK-NEXT: nn.sub %[[PREDICTION]], %[[EXACT]]
    %ice = nn.read @ice : !t
    %7 = nn.matmul %6, %ice : (!t, !t) -> !t
    %8 = nn.sub %7, %6 : !t
    nn.yield %8 : !t
  } : (!t, !t, !t) -> (!t, !t, !t)

  // The optimizer stays f32, and so do a tied weight's gradients and their sum.
  // CHECK: nn.matmul %{{[0-9#]+}}, %{{[0-9#]+}} :
  // GRAD: %[[BY_ANGLES:.*]] = nn.matmul %{{[0-9]+}}, %{{[0-9]+}} : {{.*[[:space:]].*}}nn.cast
  // GRAD: %[[BY_LAYER:.*]] = nn.matmul {{.*}} in bf16
  // GRAD-NEXT: %[[SUM:.*]] = nn.add %[[BY_ANGLES]], %[[BY_LAYER]] : tensor<4x4xf32>
  // GRAD-NEXT: nn.matmul %[[SUM]], %[[SUM]]
  %next = nn.matmul %dw, %dw : (!t, !t) -> !t
  nn.write @w = %next : !t
}

// CHECK-LABEL: nn.entry evaluate
nn.entry evaluate {
  %w = nn.read @w : !t
  %x = nn.read @input$x : !t

  // A mask beyond the range of f16 is added after the rounding.
  // CHECK: nn.matmul {{.*}} in bf16
  // CHECK-NEXT: nn.cast {{.*}} {nn.stored}
  // CHECK: %[[MASKED:.*]] = nn.add
  // CHECK-NEXT: nn.softmax %[[MASKED]]
  %0 = nn.matmul %x, %w : (!t, !t) -> !t
  %mask = nn.constant dense<-1.0e9> : !t
  %1 = nn.mul %mask, %w : !t
  %2 = nn.add %0, %1 : !t
  %3 = nn.softmax %2 : !t

  // A sum from which branches start is stored in 16 bits.
  // CHECK: %[[STREAM:.*]] = nn.add
  // CHECK-NEXT: nn.cast %[[STREAM]] {nn.stored}
  %5 = nn.add %3, %3 : !t
  %6 = nn.matmul %5, %w : (!t, !t) -> !t

  // CHECK: nn.attention {{.*}} in bf16 {{.*}} -> (tensor<1x4x1x4xbf16>, tensor<1x1x4xf32>)
  %h = nn.reshape %5 : (!t) -> tensor<1x4x1x4xf32>
  %a:2 = nn.attention %h, %h, %h {causal = true, scale = 0.5} : (tensor<1x4x1x4xf32>, tensor<1x4x1x4xf32>, tensor<1x4x1x4xf32>) -> (tensor<1x4x1x4xf32>, tensor<1x1x4xf32>)

  // Model state is never rounded.
  // CHECK: %[[MEAN:.*]] = nn.read @mean
  // CHECK-NEXT: nn.matmul %{{[0-9]+}}, %[[MEAN]] :
  %mean = nn.read @mean : !t
  %7 = nn.matmul %5, %mean : (!t, !t) -> !t
}
