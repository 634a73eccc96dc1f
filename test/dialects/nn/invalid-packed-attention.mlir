// RUN: ingot-opt %s --verify-diagnostics

!heads = tensor<1x4x2x8xf32>
!rows = tensor<1x2x4xf32>

func.func @f(%q: !heads, %l: !rows) {
  // expected-error@+2 {{a gradient does not divide into 3 rows}}
  // expected-error@+1 {{failed to infer returned types}}
  %0 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = false, packed = 3, scale = 1.0} : (!heads, !heads, !heads, !heads, !rows, !rows) -> tensor<3x64xf32>
  return
}
