// RUN: ingot-opt %s --ingot-pack-attention | FileCheck %s

!heads = tensor<1x5x2x8xbf16>
!rows = tensor<1x2x5xf32>

// Another user of a gradient reads a slice.
// CHECK-LABEL: @joined
// CHECK: %[[ALL:.*]] = nn.attention_grad {{.*}} packed = 5 {{.*}} -> tensor<5x48xbf16>
// CHECK-NEXT: nn.reshape %[[ALL]] {{.*}} -> tensor<1x5x6x8xbf16>
// CHECK-NEXT: nn.slice %[[ALL]] axis 1 start 16 size 16
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @joined(%q: !heads, %l: !rows) -> (tensor<1x5x6x8xbf16>, !heads) {
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = true, scale = 0.5} : (!heads, !heads, !heads, !heads, !rows, !rows) -> (!heads, !heads, !heads)
  %1 = nn.concat %0#0, %0#1, %0#2 axis 2 : (!heads, !heads, !heads) -> tensor<1x5x6x8xbf16>
  return %1, %0#1 : tensor<1x5x6x8xbf16>, !heads
}

// CHECK-LABEL: @reordered
// CHECK-NOT: packed
// CHECK: nn.concat
func.func @reordered(%q: !heads, %l: !rows) -> tensor<1x5x6x8xbf16> {
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = true, scale = 0.5} : (!heads, !heads, !heads, !heads, !rows, !rows) -> (!heads, !heads, !heads)
  %1 = nn.concat %0#1, %0#0, %0#2 axis 2 : (!heads, !heads, !heads) -> tensor<1x5x6x8xbf16>
  return %1 : tensor<1x5x6x8xbf16>
}

// CHECK-LABEL: @parts_of_heads
// CHECK-NOT: packed
// CHECK: nn.concat
func.func @parts_of_heads(%q: !heads, %l: !rows) -> tensor<20x12xbf16> {
  %0:3 = nn.attention_grad %q, %q, %q, %q, %l, %l {causal = true, scale = 0.5} : (!heads, !heads, !heads, !heads, !rows, !rows) -> (!heads, !heads, !heads)
  %a = nn.reshape %0#0 : (!heads) -> tensor<20x4xbf16>
  %b = nn.reshape %0#1 : (!heads) -> tensor<20x4xbf16>
  %c = nn.reshape %0#2 : (!heads) -> tensor<20x4xbf16>
  %1 = nn.concat %a, %b, %c axis 1 : (tensor<20x4xbf16>, tensor<20x4xbf16>, tensor<20x4xbf16>) -> tensor<20x12xbf16>
  return %1 : tensor<20x12xbf16>
}
