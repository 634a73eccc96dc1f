// RUN: ingot-opt %s --ingot-check-attention | FileCheck %s

!heads = tensor<1x5x2x8xf16>
!rows = tensor<1x2x5xf32>

// The new check comes last, so the others keep their numbers.
// CHECK: exec.check "label"
// CHECK-NEXT: exec.check {{.*}}-D attention=plain
exec.check "label" from "y" below 3 per_row 1
nn.global report @report$fault : tensor<i32>
nn.global parameter @q : !heads

// Two attentions of one kind need one case, and with no gradient none of that.
// CHECK: nn.entry initialize
// CHECK: nn.constant dense<17>
// CHECK: nn.attention {{.*}} in f16 {causal = true{{.*}} -> (tensor<1x136x1x8xf16>
// CHECK-NOT: nn.attention
// CHECK-COUNT-2: nn.matmul
// CHECK-NOT: nn.attention
// CHECK: nn.write @report$fault
// CHECK: nn.entry evaluate
nn.entry initialize {
}
nn.entry evaluate {
  %q = nn.read @q : !heads
  %0:2 = nn.attention %q, %q, %q in f16 {causal = true, scale = 0.5} : (!heads, !heads, !heads) -> (!heads, !rows)
  %1:2 = nn.attention %0#0, %q, %q in f16 {causal = true, scale = 0.25} : (!heads, !heads, !heads) -> (!heads, !rows)
}
