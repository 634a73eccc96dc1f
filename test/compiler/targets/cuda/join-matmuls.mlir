// RUN: ingot-opt %s --ingot-join-matmuls | FileCheck %s
// RUN: sed 's/^nn.entry train/exec.settings {replicas = 2}\n&/' %s | ingot-opt --ingot-join-matmuls \
// RUN:   | FileCheck %s --check-prefix=APART

!x = tensor<4x16xf32>
!h = tensor<4x16xbf16>
!w = tensor<16x16xf32>

// The third weight has another use, so its gradient is a sum of its own.
// CHECK: %[[BOTH:.*]] = nn.concat {{.*}} -> tensor<16x32x
// CHECK: nn.matmul {{.*}} -> tensor<4x32xf32>
// CHECK: nn.matmul {{.*}} -> tensor<4x16xf32>
// CHECK-NOT: nn.matmul

// With accumulation, so few rows save less than copying the gradients would cost.
// APART-NOT: nn.concat
// APART-COUNT-3: nn.matmul
nn.global state @x : !x
nn.global parameter @a : !w
nn.global parameter @b : !w
nn.global parameter @c : !w
nn.entry train {
  %x = nn.read @x : !x
  %a = nn.read @a : !w
  %b = nn.read @b : !w
  %c = nn.read @c : !w
  %r:4 = nn.grad(%a, %b, %c) seeds(%x) {
  ^bb0(%wa: !w, %wb: !w, %wc: !w):
    %narrow = nn.cast %x : (!x) -> !h
    %in = nn.cast %narrow : (!h) -> !x
    %ma = nn.matmul %in, %wa in bf16 : (!x, !w) -> !x
    %ha = nn.cast %ma : (!x) -> !h
    %ya = nn.cast %ha : (!h) -> !x
    %mb = nn.matmul %in, %wb in bf16 : (!x, !w) -> !x
    %hb = nn.cast %mb : (!x) -> !h
    %yb = nn.cast %hb : (!h) -> !x
    %mc = nn.matmul %in, %wc in bf16 : (!x, !w) -> !x
    %hc = nn.cast %mc : (!x) -> !h
    %yc = nn.cast %hc : (!h) -> !x
    %rows = nn.slice %wc axis 0 start 0 size 4 stride 1 : (!w) -> !x
    %0 = nn.mul %ya, %yb : !x
    %1 = nn.mul %yc, %rows : !x
    %2 = nn.add %0, %1 : !x
    nn.yield %2 : !x
  } : (!w, !w, !w, !x) -> (!x, !w, !w, !w)
  nn.write @a = %r#1 : !w
  nn.write @b = %r#2 : !w
  nn.write @c = %r#3 : !w
}
